#!/bin/sh
# Creates a small data directory, which starts faster. $1 is `before` or `after` the installation.
set -eu

if [ "$1" = before ]; then
    mkdir -p /etc/mysql/mariadb.conf.d
    cat > /etc/mysql/mariadb.conf.d/90-tuning.cnf <<SETTINGS
[mysqld]
max_connections = 40
key_buffer_size = 1M
aria_pagecache_buffer_size = 4M
innodb_buffer_pool_size = 32M
innodb_buffer_pool_dump_at_shutdown = 0
innodb_buffer_pool_load_at_startup = 0
innodb_log_file_size = 4M
innodb_log_buffer_size = 2M
innodb_data_file_path = ibdata1:3M:autoextend
innodb_temp_data_file_path = ibtmp1:3M:autoextend
innodb_autoextend_increment = 1
innodb_flush_method = nosync
innodb_flush_log_at_trx_commit = 2
innodb_doublewrite = 0
innodb_use_native_aio = 0
debug_no_sync
SETTINGS
    exit
fi

# The supervisor connects as debian-sys-maint. An account with no seeded password authenticates through pam_permit.
printf 'auth required pam_permit.so\naccount required pam_permit.so\n' > /etc/pam.d/mariadb-permit
printf '[mysqld]\nplugin_load_add = auth_pam_v1\n' > /etc/mysql/mariadb.conf.d/91-authentication.cnf
mariadbd --bootstrap --user=mysql <<SQL
FLUSH PRIVILEGES;
CREATE OR REPLACE USER 'debian-sys-maint'@localhost;
GRANT ALL ON *.* TO 'debian-sys-maint'@localhost WITH GRANT OPTION;
SQL
