#!/usr/bin/env bash
# The official MCP clients for TypeScript and Python, and three real servers.
# opentelemetry-proto checks what the proxy exports.
# @modelcontextprotocol/sdk is the stateful client; its successor,
# @modelcontextprotocol/client, also speaks the stateless revision.
source "$(dirname "$0")/common"

install() {
  npm install --silent --no-audit --no-fund --prefix . \
    @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/client@2.6.0 \
    @modelcontextprotocol/server-{everything,filesystem,memory}@2026.8.31
  python3 -m venv python
  python/bin/pip install --quiet --disable-pip-version-check mcp==2.4.1 opentelemetry-proto==1.46.2
}

install_once mcp install
