#!/usr/bin/env bash
# GitHub's example webhook payloads, for TestRealGitHubExamples.
set -euo pipefail
export PATH=$CI_TOOLS/bin:$PATH
examples=$CI_TOOLS/bin/github-webhook-examples.json
[ -s "$examples" ] && exit
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
tar -xzf "$(npm pack --silent @octokit/webhooks-examples@7.6.1)" package/api.github.com/index.json
mkdir -p "$CI_TOOLS/bin"
cp package/api.github.com/index.json "$examples"
