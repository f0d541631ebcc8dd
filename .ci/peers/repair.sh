#!/usr/bin/env bash
# The usual libraries for mending a model's JSON, in Python and in JavaScript.
source "$(dirname "$0")/common"

install() {
  npm install --silent --no-audit --no-fund --prefix . jsonrepair@3.15.0
  python3 -m venv venv
  venv/bin/pip install --quiet --disable-pip-version-check json_repair==0.64.11
}

install_once repair install
