#!/usr/bin/env bash
# PostgreSQL from conda-forge. Each test that needs a server starts its own.
source "$(dirname "$0")/common"

install() {
  local prefix=./server
  if [ "$(id -u)" = 0 ]; then
    # The server refuses to run as root, and no other user can see into root's home.
    prefix=$(mktemp -d /var/tmp/tokpare-postgres.XXXXXX)
    chmod 755 "$prefix"
    prefix+=/server
    ln -s "$prefix" server
    umask 022
  fi
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge postgresql=18.6
}

[ -e "$TOKPARE_PEERS/postgres/server" ] || rm -f "$TOKPARE_PEERS/postgres/.installed"
install_once postgres install
