"""Compare two aligned faces with a running embedder and scorer.

    python examples/clients/compare.py MODEL FIRST.png SECOND.png

FACEGAUGE_EMBEDDER and FACEGAUGE_SCORER give the addresses, and FACEGAUGE_TOKEN and FACEGAUGE_TLS_CA are
used if they are set.
"""

import os
import sys
from pathlib import Path

import grpc

from facegauge_common.v1 import embedder_pb2, embedder_pb2_grpc, scorer_pb2, scorer_pb2_grpc


def channel(address: str) -> grpc.Channel:
    if authority := os.environ.get("FACEGAUGE_TLS_CA"):
        return grpc.secure_channel(address, grpc.ssl_channel_credentials(Path(authority).read_bytes()))
    return grpc.insecure_channel(address)


model, first, second = sys.argv[1:]
token = os.environ.get("FACEGAUGE_TOKEN")
headers = (("authorization", f"Bearer {token}"),) if token else ()
embedder = embedder_pb2_grpc.EmbedderServiceStub(
    channel(os.environ.get("FACEGAUGE_EMBEDDER", "127.0.0.1:50051"))
)
scorer = scorer_pb2_grpc.ScorerServiceStub(channel(os.environ.get("FACEGAUGE_SCORER", "127.0.0.1:50052")))

faces = embedder_pb2.EmbedRequest(
    models=[{"name": model}],
    images=[{"data": Path(file).read_bytes()} for file in (first, second)],
    views=[embedder_pb2.VIEW_FUSED],
    plain=True,
)
(answer,) = embedder.Embed(faces, timeout=120, metadata=headers).models
for failure in answer.failures:
    sys.exit(f"{(first, second)[failure.index]}: {failure.reason}")

pair = scorer_pb2.ScorePairsRequest(embeddings=answer.views[0], first={"values": [0]}, second={"values": [1]})
for part in scorer.ScorePairs(iter([pair]), timeout=30, metadata=headers):
    print(part.scores.values[0])
