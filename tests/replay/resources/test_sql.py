"""SQL is parsed in each client's dialect, and one database model serves them all."""

import pytest
from sessions import session

from sim2real.replay.model.context import InferenceContext
from sim2real.replay.pipeline import check, infer_seed
from sim2real.replay.resources import sql
from sim2real.replay.resources.database import Database
from sim2real.replay.resources.sql_parser import ChangeKind, Comparison, parse_comparisons, parse_statement


@pytest.mark.parametrize(
    ("dialect", "table"),
    [
        ("postgres", "public.users"),
        ("postgres", '"public"."Users" u'),
        ("mysql", "`shop`.`users`"),
        ("sqlite", "main.users"),
    ],
)
def test_a_qualified_name_refers_to_the_table(dialect, table):
    assert parse_statement(f"SELECT count(*) FROM {table}", dialect).table == "users"


@pytest.mark.parametrize("dialect", ["sqlite", "postgres", "mysql"])
def test_a_deletion_subtracts_the_rows_that_an_equal_condition_counted(dialect):
    database = Database(InferenceContext(), dialect)
    for text, count in [("select count(*) from t", "10"), ("select count(*) from t x where x.age>3", "4")]:
        sql.record_query_result(database, parse_statement(text, dialect), [[count]])
    sql.apply_change(database, parse_statement("DELETE FROM t WHERE age > 3", dialect))
    assert database.get_table("t").entity.get_value(sql.TOTAL_COUNT) == 6


def test_truncate_deletes_every_row_of_each_table():
    change = parse_statement("TRUNCATE public.a, b", "postgres")
    assert (change.kind, change.tables, change.condition) == (ChangeKind.DELETE, ("a", "b"), "")


@pytest.mark.parametrize(
    "text", ["select * from a join b on a.id = b.id", "select 1", "select a from t union select 2"]
)
def test_a_query_over_several_sources_has_no_table(text):
    assert parse_statement(text, "sqlite").table is None


@pytest.mark.parametrize(
    "text",
    ["select 'open", "delete from", "replace into t values (1)", "select " + "(" * 5000, "drop table", "insert into"],
)
def test_unsupported_sql_is_unmodelled_and_logs_nothing(text, caplog):
    assert parse_statement(text, "sqlite") is None
    assert not caplog.records


def test_a_definition_may_have_arbitrary_type_names():
    text = "CREATE TABLE t(id integer primary key, x, y unsigned big int not null, UNIQUE(x, y))"
    definition = parse_statement(text, "sqlite")
    assert (definition.columns, definition.required_columns) == (("id", "x", "y"), {"x", "y"})


def test_comparisons_satisfy_the_first_alternative():
    assert parse_comparisons('a is not null and (b in (1, 2) or c = 3) and d = "x"', "sqlite") == (
        Comparison("a", "!=", "NULL"),
        Comparison("b", "=", "1"),
        Comparison("d", "=", "'x'"),
    )


def test_the_seed_creates_a_table_that_a_query_qualifies():
    seed = infer_seed(session("$ sqlite3 /srv/a.db 'select name from main.users u'\nAda"))
    (script,) = (file.sql for file in seed.files if file.sql)
    assert script.startswith('CREATE TABLE "users" (name);')


def test_an_aggregate_inside_an_expression_is_not_a_row_count():
    trajectory = session("""
        $ sqlite3 /srv/a.db 'select round(avg(price), 1) from items'
        2.5
        $ sqlite3 /srv/a.db 'select count(*) from items'
        7
    """)
    assert check(trajectory).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("script", "output", "expected_verdict"),
    [
        ("delete from t where x = 1; select changes(); select count(*) from t", "9\n3\n7", "inconsistent"),
        ("delete from t where x = 1; select changes(); select count(*) from t", "9\n3\n6", "inconclusive"),
        ("select x, count(*) from t group by x", "9\na|4\nb|4", "inconsistent"),
        ("select x, count(*) from t group by x", "9\na|4\nb|5", "inconclusive"),
        (
            "delete from t where x = 1; insert into t(x) values (1); select count(*) from t where x = 1",
            "9\n1",
            "inconclusive",
        ),
    ],
)
def test_counts_in_one_script_must_add_up(script, output, expected_verdict):
    trajectory = session(f"$ sqlite3 /srv/a.db 'select count(*) from t; {script}'\n{output}")
    assert check(trajectory).verdict == expected_verdict
