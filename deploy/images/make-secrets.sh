#!/bin/sh
# Draws the services' token and Grafana's password, once. Each has a volume of its own.
set -eu
for file in /secrets/token/token /secrets/grafana/password; do
    [ -s "$file" ] || python3 -c "import secrets; print(secrets.token_hex(24), end='')" >"$file"
done
