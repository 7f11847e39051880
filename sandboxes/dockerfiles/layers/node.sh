#!/bin/sh
# Configures npm for a machine with no network. $1 is `before` or `after` the installation.
set -eu
[ "$1" = after ] || exit 0

printf 'update-notifier=false\naudit=false\nfund=false\nfetch-retries=0\nlogs-max=0\n' >> "$(npm config get globalconfig)"
rm -rf /root/.npm
