#!/usr/bin/env bash
# The official MCP conformance suite, for TestRealMCPConformance. Node comes from mcp.conda.
set -euo pipefail
version=0.1.16
prefix=$CI_TOOLS/mcp-conformance-$version
export PATH=$CI_TOOLS/bin:$PATH
if [ ! -e "$prefix/bin/conformance" ]; then
  npm install --global --prefix "$prefix" --no-audit --no-fund "@modelcontextprotocol/conformance@$version"
fi
ln -sf "$prefix/bin/conformance" "$CI_TOOLS/bin/mcp-conformance"
