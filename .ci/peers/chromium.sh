#!/usr/bin/env bash
# Chromium, and the library that drives it. A browser that is on PATH is used as
# it is; otherwise Debian's is installed, whose version we cannot pin.
source "$(dirname "$0")/common"

install_once chromium npm install --silent --no-audit --no-fund --prefix . playwright-core@1.64.1

if ! command -v "${TOKPARE_CHROMIUM:-chromium}" >/dev/null; then
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq --no-install-recommends chromium fonts-dejavu-core
fi
