#!/usr/bin/env bash
# The fastest token counter and TOON encoder that we know of. Only benchmarks
# use them, so CI does not install them.
source "$(dirname "$0")/../common"

install_once speed python3 -m pip install --quiet --disable-pip-version-check --root-user-action ignore \
  --target . gigatoken==0.10.0 etoon==0.8.0
