#!/usr/bin/env bash
# What checks the browser code: TypeScript, Biome, and axe-core for the tests in Chromium.
set -euo pipefail
export PATH=$CI_TOOLS/bin:$PATH
packages=(typescript@7.0.2 @biomejs/biome@2.6.9 axe-core@4.14.1)
home=$CI_TOOLS/web
if [[ $(cat "$home/wanted" 2>/dev/null) != "${packages[*]}" ]]; then
  mkdir -p "$home"
  npm install --silent --no-package-lock --ignore-scripts --prefix "$home" "${packages[@]}"
  echo "${packages[*]}" >"$home/wanted"
fi
ln -sf "$home"/node_modules/{.bin/tsc,.bin/biome,axe-core/axe.min.js} "$CI_TOOLS/bin/"
