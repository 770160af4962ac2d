#!/usr/bin/env bash
# Installs buildah and makes a Debian base image with Python, so that the Dockerfiles can be built and run
# with no Docker engine and no image registry. Needs Debian's apt, as root.
set -euo pipefail

image=localhost/facegauge-base
if ! command -v buildah >/dev/null || ! command -v debootstrap >/dev/null; then
    apt-get update -qq
    apt-get install -qq --yes --no-install-recommends buildah crun debootstrap
fi
buildah inspect --type image "$image" >/dev/null 2>&1 && exit 0

files=$(mktemp -d)
trap 'rm -rf --one-file-system "$files"' EXIT
debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$files/root" >/dev/null
# So that pip trusts what this machine trusts.
bundle=/etc/ssl/certs/ca-certificates.crt
cp "$bundle" "$files/root$bundle"

container=$(buildah from scratch)
buildah add --quiet "$container" "$files/root" /
buildah config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin --env PIP_CERT="$bundle" "$container"
buildah commit --quiet --rm --format docker "$container" "$image"
