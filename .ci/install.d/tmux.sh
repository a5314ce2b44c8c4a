#!/usr/bin/env bash
set -euo pipefail
ln -sf /usr/bin/tmux "$CI_TOOLS/bin/tmux"
