#!/bin/sh
# Runs inside the image, on either base, once the packages are installed.
set -eu

# Every directory costs a watch at each start, and nobody reads these.
rm -rf /usr/share/doc/* /usr/share/man/* /usr/share/info/* /usr/share/locale/* /usr/share/lintian \
    /usr/share/bug /usr/share/zoneinfo/right /usr/share/zoneinfo/posix

# Layers install their packages from the base's own sources.
mkdir -p /usr/lib/apt/original-sources
cp -r /etc/apt/sources.list* /usr/lib/apt/original-sources/

# A sandbox has no network: apt gets a local repository when it is seeded.
rm -rf /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb /etc/apt/sources.list.d/* \
    /etc/apt/apt.conf.d/docker-* /etc/apt/apt.conf.d/*proxy* /usr/sbin/policy-rc.d
mkdir -p /var/lib/apt/lists/partial /var/cache/apt/archives/partial
: > /etc/apt/sources.list

# pip must not retry an unreachable index. It installs system-wide on either base, as on Ubuntu 22.04.
printf '[global]\nno-index = true\ndisable-pip-version-check = true\n' > /etc/pip.conf
rm -f /usr/lib/python3*/EXTERNALLY-MANAGED

# Debian's adduser also joins the group `users` and closes the home directory to its group. Ubuntu 22.04's does neither.
if ! grep -q '^ID=ubuntu' /etc/os-release; then
    printf 'USERS_GID=-1\nDIR_MODE=0750\n' >> /etc/adduser.conf
fi

# The supervisor starts faster from compiled modules.
python3 -m compileall -q "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')" || true
