#!/usr/bin/env bash
# Compare two aligned faces with a running embedder and scorer. Needs grpcurl and jq.
#
#   examples/clients/compare.sh MODEL FIRST.png SECOND.png
#
# FACEGAUGE_EMBEDDER and FACEGAUGE_SCORER give the addresses, and FACEGAUGE_TOKEN and FACEGAUGE_TLS_CA are
# used if they are set.
set -euo pipefail

flags=(-plaintext)
if [[ -n ${FACEGAUGE_TLS_CA:-} ]]; then flags=(-cacert "$FACEGAUGE_TLS_CA"); fi
# grpcurl fills the token in, which keeps it out of the list of processes.
if [[ -n ${FACEGAUGE_TOKEN:-} ]]; then flags+=(-expand-headers -H 'authorization: Bearer ${FACEGAUGE_TOKEN}'); fi
call() { grpcurl "${flags[@]}" -max-time 120 -d @ "$1" "facegauge.v1.$2"; }

jq -n --arg model "$1" --rawfile first <(base64 <"$2") --rawfile second <(base64 <"$3") \
    '{models: [{name: $model}], images: [$first, $second | {data: (split("\n") | add)}], views: ["VIEW_FUSED"], plain: true}' |
    call "${FACEGAUGE_EMBEDDER:-127.0.0.1:50051}" EmbedderService/Embed |
    jq '.models[0] | if .failures then error(.failures[0].reason) else . end
        | {embeddings: .views[0], first: {values: [0]}, second: {values: [1]}}' |
    call "${FACEGAUGE_SCORER:-127.0.0.1:50052}" ScorerService/ScorePairs |
    jq '.scores.values[0]'
