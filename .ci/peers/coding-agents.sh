#!/usr/bin/env bash
# Three real coding agents. Tests run them in an empty home, on a scripted model.
source "$(dirname "$0")/common"

install() {
  npm install --silent --no-audit --no-fund --prefix . \
    @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0
}

install_once coding-agents install
