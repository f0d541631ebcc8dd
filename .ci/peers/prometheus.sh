#!/usr/bin/env bash
# Prometheus from conda-forge, to scrape the proxy.
source "$(dirname "$0")/common"

install_once prometheus micromamba create --yes --quiet --prefix ./server \
  --override-channels --channel conda-forge prometheus=2.34.0
