#!/usr/bin/env bash
# The reference TOON library, CLI and specification, and the TRON parser.
source "$(dirname "$0")/common"

install_once toon npm install --silent --no-audit --no-fund --prefix . \
  @toon-format/toon@4.4.0 @toon-format/spec@4.4.0 @toon-format/cli@4.1.1 @tron-format/tron@0.1.3
