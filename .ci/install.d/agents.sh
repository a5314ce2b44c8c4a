#!/usr/bin/env bash
# The agent CLIs that TestRealAgents drives, at the versions that docs/agents.md names.
# Node comes from agents.conda.
set -euo pipefail

packages=(
  @anthropic-ai/claude-code@2.1.358
  @openai/codex@0.177.4
  @google/gemini-cli@0.72.0
  opencode-ai@1.19.5
  @earendil-works/pi-coding-agent@1.12.0
)
prefix=$CI_TOOLS/agents
export PATH=$CI_TOOLS/bin:$PATH

if [ "$(cat "$prefix/installed" 2>/dev/null)" != "${packages[*]}" ]; then
  npm install --global --prefix "$prefix" --no-audit --no-fund "${packages[@]}"
  echo "${packages[*]}" >"$prefix/installed"
fi
mkdir -p "$CI_TOOLS/bin"
for program in claude codex gemini opencode pi; do
  ln -sf "$prefix/bin/$program" "$CI_TOOLS/bin/$program"
done
