#!/usr/bin/env bash
# Puts the programs that the deployment tests use in .tools/bin. The tests skip without them.
# Needs Debian's apt, as root, and micromamba. It does nothing about a program that is already there.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
tools=$root/.tools
mkdir -p "$tools/bin"

# Debian's package has promtool, and conda-forge's has not. Unpacked, so that no daemon starts.
if [[ ! -x $tools/debian/usr/bin/promtool ]]; then
    mkdir -p "$tools/debian"
    apt-get update -qq
    (cd "$tools/debian" && apt-get download -qq prometheus && dpkg-deb --extract prometheus_*.deb . && rm prometheus_*.deb)
fi
ln -sf "$tools"/debian/usr/bin/{prometheus,promtool} "$tools/bin"

if [[ ! -x $tools/conda/bin/kube-apiserver ]]; then
    micromamba create --yes --quiet --prefix "$tools/conda" --channel conda-forge \
        docker-compose etcd grpcurl kubernetes-client kubernetes-server
fi
ln -sf "$tools"/conda/bin/{docker-compose,etcd,grpcurl,kube-apiserver,kubectl} "$tools/bin"

if command -v npm >/dev/null && [[ ! -d $root/examples/clients/node/node_modules ]]; then
    npm ci --silent --prefix "$root/examples/clients/node"
fi
