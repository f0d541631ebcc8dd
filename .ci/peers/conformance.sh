#!/usr/bin/env bash
# MCP's own conformance suite, and Node.js 22, which it needs.
source "$(dirname "$0")/common"

install() {
  npm install --silent --no-audit --no-fund --prefix . @modelcontextprotocol/conformance@0.1.16
  micromamba create --quiet --yes --prefix "$PWD/node" --override-channels --channel conda-forge nodejs=22
}

install_once conformance install
