#!/bin/sh
# Adds each layer that is named as an argument: installs the packages in LAYER.txt, then runs LAYER.sh.
# It runs in an image build, and on a new EC2 instance.
set -eu
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
cd "$(dirname "$0")"

sources=/usr/lib/apt/original-sources
[ -d "$sources" ] || sources=/etc/apt
run_apt() {
    apt-get -o "Dir::Etc::SourceList=$sources/sources.list" -o "Dir::Etc::SourceParts=$sources/sources.list.d" \
        -o Acquire::Retries=3 -o DPkg::Lock::Timeout=120 -o DPkg::Options::=--force-unsafe-io \
        -o 'DPkg::Options::=--path-exclude=/usr/share/doc/*' -o 'DPkg::Options::=--path-exclude=/usr/share/locale/*' \
        -o DPkg::Options::=--force-confold "$@"
}

# Only the supervisor starts servers.
printf '#!/bin/sh\nexit 101\n' > /usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d
run_apt update
for layer; do
    sh "$layer.sh" before
    # shellcheck disable=SC2046
    run_apt install -y --no-install-recommends --no-upgrade $(cat "$layer.txt")
    sh "$layer.sh" after
done
rm -rf /usr/sbin/policy-rc.d /usr/share/man/* /var/lib/apt/lists/*_* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb
