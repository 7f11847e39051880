#!/bin/sh
# cloud-init runs this on a new instance, with the packages that a sandbox needs as its arguments.
set -eu
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1

# Whatever a timer or a daemon wrote would be put down to the step that was running.
units() { systemctl list-units --plain --no-legend "$@" | cut -d ' ' -f 1; }
quieten() {
    # One that refuses to stop is no reason to give the machine up.
    units --type=timer,path,socket --state=active | grep -Ev '^(sim2real|ssh|dbus|systemd-.*socket)' |
        xargs -r systemctl stop || true
    units --type=service --state=running,start |
        grep -Ev "^($1|ssh|dbus|cloud-|systemd-(journald|udevd|networkd))" | xargs -r systemctl stop || true
}

if [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u)" != installed ]; then
    quieten systemd-resolved
    apt-get -o Acquire::Retries=3 update
    apt-get -o Acquire::Retries=3 -o DPkg::Lock::Timeout=120 install -y --no-install-recommends --no-upgrade "$@"
fi
layers=$(dirname "$0")/layers
if [ -d "$layers" ]; then
    quieten systemd-resolved
    xargs -a "$layers/selected" sh "$layers/install.sh"
fi
quieten sim2real

# Seeding gives apt a local repository. Ubuntu's hooks would call its servers and write their own files.
rm -rf /var/lib/apt/lists/*_* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb
cd /etc/apt/apt.conf.d
rm -f ./*needrestart* ./*update-notifier* ./*update-stamp* ./*command-not-found* ./*snapd* ./*esm-hook* ./*packagekit*

mount -o remount,exec /dev

# AWS drops outbound traffic, but not that to its own resolver. This stops both, and at once instead of by a timeout.
ip rule add priority 10 ipproto tcp sport 22 lookup main
ip rule add priority 11 ipproto udp dport 67 lookup main
ip rule add priority 20 ipproto tcp unreachable
ip rule add priority 21 ipproto udp unreachable

touch /run/sim2real/prepared
