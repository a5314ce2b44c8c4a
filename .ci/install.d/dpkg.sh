#!/usr/bin/env bash
set -euo pipefail
ln -sf /usr/bin/dpkg-deb "$CI_TOOLS/bin/dpkg-deb"
