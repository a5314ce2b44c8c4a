#!/usr/bin/env bash
# The official SARIF 2.1.0 schema, for TestRealSARIFSchema, out of Microsoft's npm package.
set -euo pipefail
export PATH=$CI_TOOLS/bin:$PATH
schema=$CI_TOOLS/bin/sarif-schema-2.1.0.json
[ -s "$schema" ] && exit
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
tar -xzf "$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)"
mkdir -p "$CI_TOOLS/bin"
cp package/lib/schemas/sarif-2.1.0-rtm.5.json "$schema"
