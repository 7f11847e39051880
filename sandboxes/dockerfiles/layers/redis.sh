#!/bin/sh
# Configures the server to run in the foreground. $1 is `before` or `after` the installation.
set -eu
[ "$1" = after ] || exit 0

sed -i -e 's/^daemonize .*/daemonize no/' -e 's/^bind .*/bind 127.0.0.1/' /etc/redis/redis.conf
# The supervisor connects as this user, so that a command can change the default user's password.
echo 'user monitor on nopass ~* +@all' >> /etc/redis/redis.conf
