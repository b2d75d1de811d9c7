#!/bin/sh
# Unpacks naga, which translates WGSL for Metal in wgpu too, and clang. Usage: install.sh metal FOLDER
set -eu
cd "$2"
npm install --silent --no-save --ignore-scripts --prefix . naga-wasm@30
micromamba create -q -y -p "$PWD/clang" -c conda-forge 'clang>=16'
