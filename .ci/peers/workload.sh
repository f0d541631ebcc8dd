#!/usr/bin/env bash
# Python's reference servers for git, the web and SQLite. With mcp.sh's filesystem
# and memory they make the workload behind the README's headline.
source "$(dirname "$0")/common"

install() {
  python3 -m venv python
  local pip=(python/bin/pip install --quiet --disable-pip-version-check --no-compile)
  "${pip[@]}" mcp-server-git==2026.10.19 mcp-server-fetch==2026.10.24
  # The SQLite server needs the SDK's first version, so it has its own folder.
  "${pip[@]}" --no-warn-conflicts --target sqlite mcp-server-sqlite==2025.4.25 'mcp<2'
}

install_once workload install
