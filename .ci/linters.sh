#!/usr/bin/env bash
# The tools that .ci/lint runs.
source "$(dirname "$0")/peers/common"

golangci_version=2.12.2

install_linters() {
  # conda-forge's build takes seconds, where compiling takes minutes.
  if ! micromamba create --quiet --yes --prefix "$PWD/go" --channel conda-forge "golangci-lint=$golangci_version"; then
    GOBIN=$PWD/go/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version"
  fi
  python3 -m venv python
  python/bin/pip install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0
  npm install --silent --no-audit --no-fund --prefix . \
    eslint@9.39.5 @eslint/js@9.39.5 globals@17.15.1 typescript@5.9.3 @types/node@20.19.43
}

install_once linters install_linters
