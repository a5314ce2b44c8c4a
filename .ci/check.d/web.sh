#!/usr/bin/env bash
# Checks the types, lint and format of the browser code.
set -euo pipefail
export PATH=$CI_TOOLS/bin:$PATH
cd "$(dirname "$0")/../../internal/web"
tsc --project .
biome ci --error-on-warnings
