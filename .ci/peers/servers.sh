#!/usr/bin/env bash
# More real MCP servers, which are started only to list their tools. Their
# schemas come from OpenAPI, Zod and Pydantic, or were written by hand. Ajv judges
# what trimming makes of them.
source "$(dirname "$0")/common"

install() {
  npm install --silent --no-audit --no-fund --ignore-scripts --prefix . \
    @notionhq/notion-mcp-server@2.5.2 @playwright/mcp@0.0.86 @hubspot/mcp-server@0.4.0 \
    @modelcontextprotocol/server-github@2025.4.8 @modelcontextprotocol/server-sequential-thinking@2026.8.31 \
    ajv@8.21.0 ajv-formats@3.0.1
  python3 -m venv python
  python/bin/pip install --quiet --disable-pip-version-check --no-compile \
    mcp==2.4.1 mcp-server-git==2026.10.19 excel-mcp-server==2.2.2 awslabs.aws-documentation-mcp-server==1.2.3
}

install_once servers install
