#!/usr/bin/env bash
# A YAML 1.2 parser from npm, and PyYAML, which reads YAML 1.1.
source "$(dirname "$0")/common"

install() {
  npm install --silent --no-audit --no-fund --prefix . yaml@2.9.1
  python3 -m venv venv
  venv/bin/pip install --quiet --disable-pip-version-check pyyaml==6.0.3
}

install_once yaml install
