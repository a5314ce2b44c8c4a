#!/usr/bin/env bash
# GitHub's published OpenAPI description, against which the GitHub fake checks each request.
set -euo pipefail
export PATH=$CI_TOOLS/bin:$PATH
description=$CI_TOOLS/bin/api.github.com.json
[ -s "$description" ] && exit
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
tar -xzf "$(npm pack --silent @octokit/openapi@24.0.0)" package/generated/api.github.com.json
mkdir -p "$CI_TOOLS/bin"
cp package/generated/api.github.com.json "$description"
