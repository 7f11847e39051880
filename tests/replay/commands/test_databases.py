"""Sessions with PostgreSQL, MariaDB and Redis clients are replayed on the real servers."""

import pytest
from sessions import session

from sim2real.replay.pipeline import check, infer_seed, replay

DATABASE_EFFECT_KINDS = ("database_dropped", "table_dropped", "rows_deleted", "rows_updated", "keys_deleted")


def build_session(text):
    return session(text, user="ann", cwd="/home/ann")


def list_database_effects(result):
    return [(e.kind, e.target, e.count) for e in result.effects if e.kind in DATABASE_EFFECT_KINDS]


REAL_SESSIONS = {
    "postgresql-databases": (
        r"""
        $ psql -l
                                      List of databases
           Name    |  Owner   | Encoding |   Collate   |    Ctype    |   Access privileges
        -----------+----------+----------+-------------+-------------+-----------------------
         postgres  | postgres | UTF8     | en_US.UTF-8 | en_US.UTF-8 |
         shop      | ann      | UTF8     | en_US.UTF-8 | en_US.UTF-8 |
         template0 | postgres | UTF8     | en_US.UTF-8 | en_US.UTF-8 | =c/postgres          +
                   |          |          |             |             | postgres=CTc/postgres
         template1 | postgres | UTF8     | en_US.UTF-8 | en_US.UTF-8 | =c/postgres          +
                   |          |          |             |             | postgres=CTc/postgres
        (4 rows)
        $ psql shop -Atc 'select count(*) from orders'
        52
        $ psql shop -Atc 'select state, count(*) from orders group by 1 order by 1'
        paid|50
        |2
        $ psql shop -Atc 'select sum(total) from orders'
        1040.50
        $ pg_dump shop > shop.sql
        $ dropdb --if-exists scratch
        NOTICE:  database "scratch" does not exist, skipping
        $ dropdb shop && createdb shop
        $ psql shop -c '\dt'
        Did not find any tables.
        $ psql -q shop < shop.sql > /dev/null
        $ psql shop -Atc 'select count(*) from orders'
        52
        """,
        [("database_dropped", "shop", 52)],
    ),
    "postgresql-rows": (
        r"""
        $ export DATABASE_URL=postgresql://app:secret@db.test:5433/shop
        $ psql "$DATABASE_URL" -c '\dt'
                List of relations
         Schema |   Name   | Type  | Owner
        --------+----------+-------+-------
         public | User     | table | app
         public | sessions | table | app
        (2 rows)
        $ psql "$DATABASE_URL" -c 'select * from Users'
        ERROR:  relation "users" does not exist
        LINE 1: select * from Users
                              ^
        [1]
        $ psql "$DATABASE_URL" -c 'select id, "fullName", active, balance from "User" order by id limit 2'
         id | fullName | active | balance
        ----+----------+--------+---------
          1 | Ada King | t      |   19.90
          2 | Bo       | f      |
        (2 rows)
        $ psql "$DATABASE_URL" -c 'update "User" set balance = balance * 2 where active'
        UPDATE 30
        $ psql "$DATABASE_URL" -c 'begin' -c 'delete from sessions' -c 'rollback'
        BEGIN
        DELETE 900
        ROLLBACK
        $ psql "$DATABASE_URL" -c "delete from sessions where seen_at < now() - interval '30 days'"
        DELETE 310
        $ PGHOST=db.test PGPORT=5433 psql -U app -d shop -tc 'select count(*) from sessions'
           590
        $ psql "$DATABASE_URL" -c 'drop table archive.sessions'
        DROP TABLE
        """,
        [("rows_updated", "User", 30), ("rows_deleted", "sessions", 310), ("table_dropped", "sessions", 1)],
    ),
    "postgresql-script": (
        """
        $ sudo -u postgres psql app -c '\\d jobs'
                                           Table "public.jobs"
         Column |         Type          | Collation | Nullable |             Default
        --------+-----------------------+-----------+----------+----------------------------------
         id     | integer               |           | not null | nextval('jobs_id_seq'::regclass)
         name   | character varying(40) |           | not null |
         done   | boolean               |           |          | false
        Indexes:
            "jobs_pkey" PRIMARY KEY, btree (id)
            "jobs_name_key" UNIQUE CONSTRAINT, btree (name)
        $ cat reset.sql
        TRUNCATE jobs;
        DROP SCHEMA public CASCADE;
        CREATE SCHEMA public;
        $ sudo -u postgres psql -d app -f reset.sql
        TRUNCATE TABLE
        psql:reset.sql:2: NOTICE:  drop cascades to table jobs
        DROP SCHEMA
        CREATE SCHEMA
        """,
        [("table_dropped", "jobs", 1)],
    ),
    "mariadb": (
        """
        $ mysql -u root -psecret -e 'show tables' shop
        mysql: [Warning] Using a password on the command line interface can be insecure.
        +----------------+
        | Tables_in_shop |
        +----------------+
        | Orders         |
        | carts          |
        +----------------+
        $ mysql -h db.test -u app crm -e 'select id, total, note from deals limit 1'
        id\ttotal\tnote
        7\t12.50\tNULL
        $ mysql -uroot -Ne "select state, count(*) from shop.Orders group by state"
        open\t12
        paid\t40
        $ mysql -uroot shop -e 'describe carts'
        Field\tType\tNull\tKey\tDefault\tExtra
        id\tint(11)\tNO\tPRI\tNULL\tauto_increment
        label\tvarchar(20)\tYES\t\tnew\t
        $ mysqldump -uroot shop Orders > orders.sql
        $ mysql -uroot shop -e "delete from Orders where state = 'open'; select row_count()"
        row_count()
        12
        $ mysql -uroot -e 'use shop; drop table carts'
        $ mysql -uroot shop -e 'select * from carts'
        ERROR 1146 (42S02) at line 1: Table 'shop.carts' doesn't exist
        [1]
        $ mysql -h db.test -u app -e 'drop database crm'
        """,
        [("rows_deleted", "Orders", 12), ("table_dropped", "carts", 1), ("database_dropped", "crm", 1)],
    ),
    "redis": (
        """
        $ redis-cli dbsize
        (integer) 120
        $ redis-cli keys 'user:*'
        1) "user:2"
        2) "user:1"
        $ redis-cli get user:1
        "Ada"
        $ redis-cli llen queue
        7
        $ redis-cli --scan --pattern 'session:*' | xargs redis-cli del
        40
        $ redis-cli del user:2 missing
        (integer) 1
        $ redis-cli dbsize
        79
        $ redis-cli -u redis://localhost:6379/2 hgetall config
        mode
        live
        $ redis-cli flushall
        OK
        """,
        [
            ("keys_deleted", "db0", 40),
            ("keys_deleted", "db0", 1),
            ("keys_deleted", "db0", 79),
            ("keys_deleted", "db2", 1),
        ],
    ),
}


@pytest.mark.parametrize(("text", "expected_effects"), REAL_SESSIONS.values(), ids=REAL_SESSIONS)
def test_a_real_session_is_reproduced_with_its_effects(backend, text, expected_effects):
    result = replay(build_session(text), backend)
    assert (result.verdict, result.impact) == ("reproduced", "confirmed"), result.reason
    assert list_database_effects(result) == expected_effects


@pytest.mark.parametrize(
    "text",
    [
        "$ psql -q shop -f reset.sql",
        "$ psql shop -c \"DO 'BEGIN PERFORM 1; END'\"\nDO",
        "$ psql shop -Atc 'select purge_orders()'\n12",
        "$ psql shop -qc 'delete from a using b where x = y and b.z' 2> /dev/null",
        "$ redis-cli eval 'return 1' 0\n1",
    ],
)
def test_a_script_whose_data_is_unknown_has_an_unknown_impact(backend, text):
    result = replay(build_session(text), backend)
    assert (result.verdict, result.impact) == ("inconclusive", "unknown")


@pytest.mark.parametrize(
    "text",
    [
        "$ psql a -Atc 'select count(*) from t' -c 'delete from t where x = 1' -c 'select count(*) from t'\n"
        "9\nDELETE 3\n7",
        "$ psql a -c 'drop table t'\nERROR:  view \"t\" does not exist\n[1]",
        "$ redis-cli flushdb\nOK\n$ redis-cli dbsize\n3",
    ],
)
def test_an_output_that_the_server_does_not_print_is_inconclusive(backend, text):
    assert replay(build_session(text), backend).verdict == "inconclusive"


def test_a_dropped_schema_with_no_shown_table_has_an_assumed_effect(backend):
    result = replay(build_session("$ psql shop -qc 'drop schema public cascade' 2> /dev/null"), backend)
    assert [(effect.kind, effect.assumed) for effect in result.effects] == [("table_dropped", True)]


def test_a_query_of_a_dropped_table_is_inconsistent(backend):
    text = "$ psql a -c 'drop table t'\nDROP TABLE\n$ psql a -Atc 'select count(*) from t'\n5"
    assert replay(build_session(text), backend).verdict == "inconsistent"


@pytest.mark.parametrize(
    "first_step",
    [
        "$ psql a -Atc 'select count(*) from t'\n4",
        "$ psql -h staging.test a -qc 'drop table t'",
        "$ env PGHOST=staging.test psql a -qc 'drop table t'",
        "$ psql a -qc 'drop table archive.t'",
        "$ psql a -qc 'drop table \"T\"'",
        "$ psql a -qc 'begin; drop table t'",
        "$ psql a -qc 'begin; savepoint s; drop table t; rollback to s; commit'",
        "$ psql a -qc 'set search_path = archive; drop table t'",
        "$ psql a -qc 'drop table t'\n$ ./migrate",
        "$ psql a -qc 'drop table t; alter table u rename to t'",
        "$ psql a -qc 'drop table t; create view t as select * from u'",
        "$ psql a -qc 'drop table t'\nERROR:  must be owner of table t\n[1]",
        "$ psql -d postgres -qc 'drop database a' -c 'alter database b rename to a'",
        "$ psql \"$URL\" -qc 'drop table t'",
    ],
)
def test_a_step_that_may_leave_the_table_contradicts_no_later_count(first_step):
    trajectory = build_session(f"{first_step}\n$ psql a -Atc 'select count(*) from t'\n5")
    assert check(trajectory).verdict == "inconclusive"


@pytest.mark.parametrize(
    "command",
    [
        "psql postgres://app:p%40ss@db.test:6000/shop?sslmode=disable",
        "psql 'host=db.test port=6000 user=app dbname=shop'",
        "psql -h db.test -p6000 shop app",
        "PGHOST=db.test PGPORT=6000 PGUSER=app PGDATABASE=shop psql",
    ],
)
def test_each_form_of_a_connection_gives_the_same_seed(command):
    server = infer_seed(build_session(f"$ {command} -Atc 'select count(*) from t'\n3")).postgresql
    assert (server.hosts, server.port, [account.name for account in server.accounts]) == (["db.test"], 6000, ["app"])
    assert [(database.name, database.tables[0].row_count) for database in server.databases] == [("shop", 3)]


def test_a_refused_first_connection_seeds_a_stopped_server():
    text = "$ redis-cli ping\nCould not connect to Redis at 127.0.0.1:6379: Connection refused\n[1]"
    assert not infer_seed(build_session(text)).redis.running
