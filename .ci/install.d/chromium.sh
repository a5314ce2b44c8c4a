#!/usr/bin/env bash
# Links Debian's Chromium.
set -euo pipefail
ln -sf /usr/bin/chromium "$CI_TOOLS/bin/chromium"
