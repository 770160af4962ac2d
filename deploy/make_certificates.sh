#!/usr/bin/env bash
# Makes a private CA, a certificate for servers and one for clients, good for a year.
#   deploy/make_certificates.sh FOLDER [HOST ...]
# The servers' certificate names localhost, 127.0.0.1, embedder, scorer, analyzer and each HOST.
set -euo pipefail

folder=${1:?Usage: make_certificates.sh FOLDER [HOST ...]}
if [[ -e $folder/ca.key ]]; then
    echo "$folder already has a CA. Choose another folder." >&2
    exit 2
fi
names=IP:127.0.0.1
for host in localhost embedder scorer analyzer "${@:2}"; do
    if [[ $host =~ ^[0-9.]+$ ]]; then names+=,IP:$host; else names+=,DNS:$host; fi
done

umask 077
mkdir -p "$folder"
cd "$folder"

certificate() {
    openssl req -x509 -days 365 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
        -subj "/CN=facegauge $1" -keyout "$1.key" -out "$1.crt" "${@:2}"
}
signed=(-CA ca.crt -CAkey ca.key -addext "basicConstraints=critical,CA:FALSE")
certificate ca -addext keyUsage=critical,keyCertSign
certificate server "${signed[@]}" -addext extendedKeyUsage=serverAuth -addext "subjectAltName=$names"
certificate client "${signed[@]}" -addext extendedKeyUsage=clientAuth
