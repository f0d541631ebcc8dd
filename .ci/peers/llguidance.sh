#!/usr/bin/env bash
# llguidance, the engine behind OpenAI's Lark grammars, and a second JSON Schema validator.
source "$(dirname "$0")/common"

install() {
  python3 -m venv python
  python/bin/pip install --quiet --disable-pip-version-check llguidance==1.9.1 jsonschema==4.26.0
}

install_once llguidance install
