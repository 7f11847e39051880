#!/bin/sh
# Replaces the default cluster with a small one, which starts faster. $1 is `before` or `after` the installation.
set -eu

if [ "$1" = before ]; then
    mkdir -p /etc/postgresql-common/createcluster.d
    printf 'create_main_cluster = false\nssl = off\n' > /etc/postgresql-common/createcluster.d/sandbox.conf
    exit
fi

version=$(ls /usr/lib/postgresql)
pg_createcluster --locale C.UTF-8 "$version" main -- --no-sync --wal-segsize=1 --auth=trust
cat > "/etc/postgresql/$version/main/conf.d/tuning.conf" <<SETTINGS
listen_addresses = '127.0.0.1'
max_connections = 40
shared_buffers = 16MB
dynamic_shared_memory_type = mmap
fsync = off
full_page_writes = off
wal_level = minimal
max_wal_senders = 0
wal_init_zero = off
# The server then deletes no WAL segment, so a deleted one is a command's effect.
wal_keep_size = 1GB
autovacuum = off
jit = off
max_parallel_workers_per_gather = 0
max_logical_replication_workers = 0
# A query ends when its client is killed at the step timeout.
client_connection_check_interval = 100ms
SETTINGS
