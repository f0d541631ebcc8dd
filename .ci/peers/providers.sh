#!/usr/bin/env bash
# The official SDKs of OpenAI, Anthropic and Gemini, which hold conversations
# through the gateway.
source "$(dirname "$0")/common"

install() {
  python3 -m venv python
  python/bin/pip install --quiet --disable-pip-version-check openai==3.76.1 anthropic==2.25.0 google-genai==3.12.0
}

install_once providers install
