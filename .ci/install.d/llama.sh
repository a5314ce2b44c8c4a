#!/usr/bin/env bash
# Makes the model with random weights that the tests give to llama-server and Ollama.
set -euo pipefail
python3 ../shared/bin/tiny-gguf "$CI_TOOLS/bin/tiny.gguf"
