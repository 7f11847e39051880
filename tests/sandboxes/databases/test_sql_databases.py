"""Seeding and effects that PostgreSQL, MariaDB and SQLite have in common, on the real programs."""

import json
import shlex

import pytest

TABLES = [
    {
        "name": "users",
        "columns": [
            {"name": "id", "type": "integer primary key"},
            {"name": "email", "type": "varchar(80) not null unique"},
            {"name": "joined", "type": "date not null"},
        ],
        "rows": [{"id": 7, "email": "o'neil\\@example.com", "plan": "pro"}],
        "row_groups": [{"count": 9, "values": {"email": "trial{n}@example.com", "plan": "trial"}}],
        "row_count": 100,
    },
    {"name": "events", "rows": [{"kind": "a"}, {"kind": "a"}, {"kind": "b"}]},
    {"name": "orders", "row_count": 5},
]
CLIENTS = {"postgresql": "psql -qAt shop -c", "mariadb": "mysql -Nr shop -e", "sqlite": "sqlite3 /srv/shop.db"}


class SqlSession:
    """A sandbox with the database `shop`, and its command-line client."""

    def __init__(self, start_machine, engine, tables):
        seed = {engine: {"databases": [{"name": "shop", "tables": tables}]}}
        if engine == "sqlite":
            seed = {"files": [{"path": "/srv/shop.db", "tables": tables}]}
        self.engine, self.sandbox = engine, start_machine(json.dumps(seed))

    def query(self, sql):
        return self.sandbox.get_output(f"{CLIENTS[self.engine]} {shlex.quote(sql)}")

    def get_effects(self, sql):
        execution = self.sandbox.run(f"{CLIENTS[self.engine]} {shlex.quote(sql)}")
        assert (execution.exit_code, execution.stand_ins) == (0, []), execution.output
        effects = [effect for effect in execution.effects if effect.target != "/srv/shop.db"]
        assert {effect.database for effect in effects} <= {"/srv/shop.db" if self.engine == "sqlite" else "shop"}
        return {(effect.kind, effect.target, effect.count) for effect in effects}


@pytest.fixture(params=CLIENTS)
def open_session(request, start_machine):
    return lambda tables=TABLES: SqlSession(start_machine, request.param, tables)


def test_rows_are_seeded_and_their_changes_are_counted(open_session):
    session = open_session()
    assert session.query("select count(*) from users") == "100"
    assert session.query("select email from users where id = 7") == "o'neil\\@example.com"
    assert session.query("select min(email) from users where plan = 'trial'") == "trial10@example.com"
    assert session.get_effects("insert into orders values (50)") == set()
    assert session.get_effects("begin; delete from users; update events set kind = 'c'; rollback") == set()
    assert session.get_effects("update users set plan = plan") == set()
    assert session.get_effects("update users set plan = 'free' where plan = 'trial'") == {("rows_updated", "users", 9)}
    replace_rows = "delete from orders where id < 3; insert into orders values (60), (61)"
    assert session.get_effects(replace_rows) == {("rows_deleted", "orders", 2)}
    change_keyless_rows = "delete from events where kind = 'b'; update events set kind = 'c'"
    assert session.get_effects(change_keyless_rows) == {("rows_deleted", "events", 1), ("rows_updated", "events", 2)}
    clear_table = "delete from users" if session.engine == "sqlite" else "truncate users"
    expected = {("rows_deleted", "users", 100), ("table_dropped", "orders", 6)}
    assert session.get_effects(f"{clear_table}; drop table orders") == expected


def test_only_schema_changes_that_lose_data_are_effects(open_session):
    session = open_session()
    assert session.get_effects("alter table users add column age integer default 3") == set()
    assert session.get_effects("alter table users rename column plan to tier") == set()
    assert session.get_effects("alter table users rename to customers") == set()
    assert session.get_effects("alter table customers drop column tier") == {("rows_updated", "customers", 100)}
    kind = "rows_deleted" if session.engine == "sqlite" else "table_dropped"
    assert session.get_effects("drop table orders; create table orders (id integer)") == {(kind, "orders", 5)}


@pytest.mark.slow
def test_a_large_table_is_compared_by_count_and_checksum(open_session):
    session = open_session([{"name": "logs", "row_groups": [{"count": 200_100, "values": {"level": 1}}]}])
    assert session.get_effects("update logs set level = 2") == {("rows_updated", "logs", None)}
    assert session.get_effects("delete from logs") == {("rows_deleted", "logs", 200_100)}


def test_a_sqlite_file_that_a_step_creates_is_observed_with_its_write_ahead_log(start_machine):
    sandbox = start_machine()
    sandbox.get_output("sqlite3 /tmp/a.db 'pragma journal_mode=wal; create table t (x); insert into t values (1), (2)'")
    script = (
        "import os, sqlite3; db = sqlite3.connect('/tmp/a.db'); db.execute('delete from t'); db.commit(); os._exit(0)"
    )
    assert ("rows_deleted", "t") in sandbox.get_effects(f'python3 -c "{script}"')
    assert sandbox.get_effects("true") == set()
    assert sandbox.get_effects("rm /tmp/a.db") == {("file_deleted", "/tmp/a.db")}
