#!/usr/bin/env bash
# llama.cpp from conda-forge, and a tiny model with random weights for it to
# serve. Tests start the server on loopback with testenv.Llama.
source "$(dirname "$0")/common"
scripts=$(cd "$(dirname "$0")" && pwd)/llama

install() {
  micromamba create --yes --quiet --prefix "$PWD/engine" --override-channels \
    --channel conda-forge 'llama.cpp=9222=cpu_mkl*'
  python3 -m venv python
  python/bin/pip install --quiet --disable-pip-version-check gguf==0.19.0 numpy==2.4.6
  python/bin/python "$scripts/write_gguf.py" random random.gguf
}

install_once llama install
