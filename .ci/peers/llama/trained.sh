#!/usr/bin/env bash
# Prepares a small trained model for llama.cpp and prints the path of its file.
# CI does not run this: it downloads 700 MB from Hugging Face.
#
# Usage: trained.sh [REPOSITORY]    any size of SmolLM2-Instruct, or
#                                   ibm-granite/granite-4.0-350m, which calls tools
scripts=$(cd "$(dirname "$0")" && pwd)
source "$scripts/../common"
repository=${1:-HuggingFaceTB/SmolLM2-360M-Instruct}
name=${repository##*/}

install() {
  local bin=$TOKPARE_PEERS/llama/python/bin weights
  "$bin/pip" install --quiet --disable-pip-version-check huggingface_hub==2.8.0
  weights=$("$bin/python" "$scripts/download.py" "$repository")
  "$bin/python" "$scripts/write_gguf.py" convert "$weights" model.gguf
}

"$scripts/../llama.sh"
install_once "$name" install
echo "$TOKPARE_PEERS/$name/model.gguf"
