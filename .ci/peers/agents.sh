#!/usr/bin/env bash
# The agent frameworks that the Python and JavaScript libraries have adapters for.
# Each test installs tokpare's own packages apart from these.
source "$(dirname "$0")/common"

install() {
  npm install --silent --no-audit --no-fund --prefix . \
    ai@7.1.5 @ai-sdk/openai@4.0.133 zod@4.6.7 @modelcontextprotocol/sdk@1.32.3 @modelcontextprotocol/{client,server}@2.6.0
  python3 -m venv python
  python/bin/pip install --quiet --disable-pip-version-check --no-compile \
    langchain==1.7.1 langchain-openai==1.8.11 openai-agents==0.28.0 pydantic-ai-slim==2.82.0 fastmcp==4.2.11
}

install_once agents install
