#!/usr/bin/env bash
set -euo pipefail

# Ollama has a prefix of its own: beside llama.cpp it loads that one's ggml, and crashes.
if [[ ! -x $CI_TOOLS/ollama/bin/ollama ]]; then
  micromamba create -y -q -p "$CI_TOOLS/ollama" -c conda-forge 'ollama=0.24.0=cpu*'
fi
ln -sf "$CI_TOOLS/ollama/bin/ollama" "$CI_TOOLS/bin/ollama"
