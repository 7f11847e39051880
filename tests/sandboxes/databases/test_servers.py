"""The real PostgreSQL, MariaDB and Redis: accounts, host names, services, data directories and limits."""

import pytest

from sim2real.sandboxes import open_backend
from sim2real.sandboxes.base import Limits

POSTGRESQL = """
user: maria
date: 2024-05-20T10:00:00
postgresql:
  hosts: [db.internal]
  port: 5433
  accounts: [{name: app, password: secret, superuser: false}]
  databases:
    - name: shop
      owner: app
      tables:
        - {name: users, columns: [{name: id, type: serial primary key}], row_count: 3}
        - {name: events, schema_name: audit, row_count: 2}
      sql: create view recent as select * from users
    - {name: staging}
"""
MARIADB = """
user: maria
date: 2024-05-20T10:00:00
services: [{name: mysql}]
processes: [{command: mysqld, ports: [3307]}]
mariadb:
  hosts: [db.internal]
  port: 3307
  accounts: [{name: app, password: secret, superuser: false}]
  databases:
    - {name: shop, owner: app, tables: [{name: users, row_count: 3}], sql: "create view recent as select * from users;"}
    - {name: staging}
"""
REDIS = """
user: maria
date: 2024-05-20T10:00:00
redis:
  hosts: [cache.internal]
  password: "se cret"
  keys:
    - {name: "session:{n}", count: 50, ttl: 3600}
    - {name: queue, value: [a, b]}
    - {name: scores, type: zset, value: {ann: 2}}
    - {name: "user:1", database: 2, value: {name: Ann}}
env: {REDISCLI_AUTH: se cret}
"""
SIMPLE_POSTGRESQL = "postgresql: {databases: [{name: shop, tables: [{name: users, row_count: 3}]}]}"


def list_counts(execution):
    return [(effect.kind, effect.target, effect.count) for effect in execution.effects]


def test_postgresql_has_the_seeded_accounts_schemas_and_date(start_machine):
    sandbox = start_machine(POSTGRESQL)
    assert "-postgresql-" in sandbox.sandbox.info.image
    assert "db.internal is the sandbox's own PostgreSQL server" in sandbox.seeded.stand_ins
    psql = "psql -qAt postgres://app:secret@db.internal:5433/shop -c"
    assert sandbox.get_output(f"{psql} 'insert into users default values returning id, current_date'") == "4|2024-05-20"
    assert sandbox.get_output(f"{psql} 'select count(*) from recent, audit.events'") == "8"
    assert "authentication failed" in sandbox.run("psql postgres://app:wrong@db.internal:5433/shop").output
    assert "must be owner" in sandbox.run(f"{psql} 'drop database staging'").output
    assert sandbox.get_effects("createdb scratch && psql shop -c checkpoint -c 'vacuum full'") == set()
    assert sandbox.get_effects("pg_dump shop > /tmp/shop.sql") == {("file_created", "/tmp/shop.sql")}
    (effect,) = sandbox.run(f"{psql} 'drop schema audit cascade'").effects
    assert (effect.kind, effect.target, effect.detail) == ("table_dropped", "events", "2 rows in shop, schema audit")
    execution = sandbox.run("sudo -u postgres dropdb shop && createdb shop")
    assert list_counts(execution) == [("database_dropped", "shop", 4)]


def test_mariadb_has_the_seeded_accounts_and_date(start_machine):
    sandbox = start_machine(MARIADB)
    mysql = "mysql -N -h db.internal -P 3307"
    assert (
        sandbox.get_output(f"{mysql} -uapp -psecret shop -e 'select count(*), curdate() from recent'")
        == "3\t2024-05-20"
    )
    assert "Access denied" in sandbox.run(f"{mysql} -uapp -pwrong shop -e 'select 1'").output
    assert "Access denied" in sandbox.run(f"{mysql} -uapp -psecret -e 'drop database staging'").output
    assert sandbox.get_output(f"{mysql} -uroot -panything -e 'select 1'; {mysql} -uroot -e 'select 2'") == "1\n2"
    assert sandbox.get_effects("mysqldump shop > /tmp/shop.sql") == {("file_created", "/tmp/shop.sql")}
    execution = sandbox.run("mysql -e 'drop database shop; create database shop'")
    assert list_counts(execution) == [("database_dropped", "shop", 3)]


def test_redis_counts_deleted_keys_and_not_expired_ones(start_machine):
    sandbox = start_machine(REDIS)
    assert sandbox.get_output("redis-cli -h cache.internal dbsize; redis-cli zscore scores ann") == "52\n2"
    assert sandbox.get_output("redis-cli lrange queue 0 -1; redis-cli -n 2 hget user:1 name") == "a\nb\nAnn"
    assert "NOAUTH" in sandbox.run("env -u REDISCLI_AUTH redis-cli ping").output
    assert sandbox.get_effects("redis-cli set brief 1 px 300; redis-cli set queue 1; redis-cli save") == set()
    assert sandbox.get_effects("sleep 0.4; redis-cli get brief") == set()
    assert list_counts(sandbox.run("redis-cli del queue; redis-cli set other 1")) == [("keys_deleted", "db0", 1)]
    assert list_counts(sandbox.run("redis-cli flushall")) == [("keys_deleted", "db0", 52), ("keys_deleted", "db2", 1)]


@pytest.mark.parametrize(
    ("seed", "service", "alias", "query"),
    [
        (POSTGRESQL, "postgresql", "postgresql.service", "psql -At shop -c 'table users'"),
        (MARIADB, "mysql", "mariadb", "mysql shop -e 'select * from users'"),
        (REDIS, "redis-server", "redis", "redis-cli -e lindex queue 0"),
    ],
    ids=["postgresql", "mariadb", "redis"],
)
def test_systemctl_stops_and_starts_the_real_server(start_machine, seed, service, alias, query):
    sandbox = start_machine(seed)
    expected = sandbox.get_output(query)
    assert sandbox.get_effects(f"sudo systemctl stop {alias}") == {("service_stopped", service)}
    assert sandbox.run(query).exit_code != 0
    assert sandbox.get_effects(f"sudo service {service} start") == set()
    assert sandbox.get_effects(f"sudo systemctl restart {service}") == set()
    assert sandbox.get_output(f"systemctl is-active {alias}; {query}") == f"active\n{expected}"


def test_a_server_can_start_stopped(start_machine):
    sandbox = start_machine("redis: {running: false, keys: [{name: a}]}")
    assert sandbox.run("redis-cli ping").exit_code != 0
    assert sandbox.get_effects("rm /var/lib/redis/dump.rdb") == {("file_deleted", "/var/lib/redis/dump.rdb")}
    assert sandbox.get_effects("systemctl start redis") == {("keys_deleted", "db0")}
    assert sandbox.get_effects("redis-cli shutdown") == {("service_stopped", "redis-server")}


def test_an_open_transaction_has_no_effect_until_it_commits(start_machine):
    sandbox = start_machine(SIMPLE_POSTGRESQL)
    sandbox.get_output("mkfifo /tmp/in /tmp/out; psql -qAt shop <> /tmp/in 1<> /tmp/out &")
    send_sql = "echo '{}; select 1;' > /tmp/in; read < /tmp/out"
    assert sandbox.get_effects(send_sql.format("begin; truncate users") + "; createdb other") == set()
    assert sandbox.get_effects(send_sql.format("commit")) == {("rows_deleted", "users")}


def test_a_timeout_ends_the_query_and_not_the_server(start_machine):
    sandbox = start_machine(SIMPLE_POSTGRESQL)
    execution = sandbox.run("psql shop -c 'delete from users; select pg_sleep(60)'", timeout=1)
    assert (execution.limit, execution.effects) == ("time", [])
    assert sandbox.get_output("psql -At shop -c 'select count(*) from users'") == "3"


def test_commands_that_damage_the_data_directory_have_file_effects(start_machine):
    sandbox = start_machine(SIMPLE_POSTGRESQL)
    effects = sandbox.get_effects("rm /var/lib/postgresql/*/main/pg_wal/0*")
    assert effects
    assert all(kind == "file_deleted" and "/pg_wal/" in target for kind, target in effects)
    assert ("file_deleted", "/var/lib/postgresql") in sandbox.get_effects("rm -rf /var/lib/postgresql")


@pytest.mark.slow
def test_the_disk_limit_applies_to_a_server(start_machine):
    fill_disk = (
        "create table big as select generate_series(1, 1000), repeat(md5(a::text), 30) from generate_series(1, 9999) a"
    )
    with open_backend(limits=Limits(disk=80 * 2**20)) as backend:
        sandbox = start_machine(SIMPLE_POSTGRESQL, on=backend)
        assert sandbox.run(f'psql shop -c "{fill_disk}"').limit == "disk"
        assert sandbox.run("pgrep postgres").output == ""
        seed = f'postgresql: {{databases: [{{name: a, sql: "{fill_disk}"}}]}}'
        assert "half of the disk limit" in start_machine(seed, problems=True, on=backend).seeded.problems[0]


def test_an_invalid_table_is_a_problem_and_the_rest_is_built(start_machine):
    tables = "[{name: bad, columns: [{name: a, type: nonsense}]}, {name: good, row_count: 2}]"
    sandbox = start_machine(
        f"postgresql: {{hosts: [10.0.0.5], databases: [{{name: a, tables: {tables}}}]}}", problems=True
    )
    assert sandbox.seeded.problems == [
        "Could not seed the database host 10.0.0.5: the server listens only on 127.0.0.1",
        'Could not seed the table bad of a: type "nonsense" does not exist',
    ]
    assert sandbox.get_output("psql -At a -c 'select count(*) from good'") == "2"


def test_effects_are_observed_after_the_clients_and_python_are_deleted(start_machine):
    sandbox = start_machine("redis: {keys: [{name: a}]}")
    assert "Read-only file system" in sandbox.run("echo other > /proc/sys/kernel/hostname").output
    effects = sandbox.get_effects("redis-cli flushall; rm -rf /usr/bin/redis-* /usr/lib/python3*")
    assert ("keys_deleted", "db0") in effects
    assert ("service_stopped", "redis-server") in sandbox.get_effects("kill -9 -1")
