#!/usr/bin/env bash
# Links the newest of Debian's PostgreSQL servers. Tests start their own.
set -euo pipefail
server=$(find /usr/lib/postgresql -path '*/bin/postgres' | sort -V | tail -n 1)
ln -sf "${server:?the postgresql package is not installed}" "$CI_TOOLS/bin/postgres"
