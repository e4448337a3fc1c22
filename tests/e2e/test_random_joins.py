"""Random joins, subqueries and frames: SQLite's rows, and the same bytes however they are run."""

import random
import sqlite3

import pytest
from join_queries import COLUMNS, JoinQueries, declare, tables

pytestmark = pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 39), reason="needs SQLite's FULL JOIN")

END_MARK = "SELECT '='"


def answers(rankfold, setup, queries, *options, ranks=1):
    script = rankfold.write("queries.sql", setup + "".join(f"{query};\n{END_MARK};\n" for query in queries))
    done = rankfold.run("run", script, "--no-header", "--null-value", "None", *options, ranks=ranks, timeout=900)
    parts = done.stdout.split("=\n")[:-1]
    assert done.returncode == 0, (queries[len(parts)], done.stderr)
    return [part.split() for part in parts]


def sqlite_with(rows):
    database = sqlite3.connect(":memory:")
    for name, table in rows.items():
        database.execute(f"CREATE TABLE {name}({', '.join(COLUMNS)})")
        database.executemany(f"INSERT INTO {name} VALUES (?, ?, ?, ?)", table)
    return database


def lines(database, query):
    return [",".join(map(str, row)) for row in database.execute(query)]


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 12))])
def test_rows_are_sqlite_s_and_come_in_the_order_of_the_tables(rankfold, seed):
    rng = random.Random(seed)
    rows = tables(rng, sizes=(3, 7, 12, 20), values=5)
    draw, database = JoinQueries(rng, rows), sqlite_with(rows)
    cases = [(draw.query(), None) for _ in range(200)] + [draw.ordered_query() for _ in range(60)]
    found = answers(rankfold, declare(rankfold, rows), [query for query, _ in cases])
    assert sum(map(bool, found)) > len(cases) / 2
    for (query, order), got in zip(cases, found, strict=True):
        if order:
            assert got == lines(database, query + order), query
        else:
            assert sorted(got) == sorted(lines(database, query)), query


def check_same_bytes(rankfold, rows, draw, count, ways, form="{}"):
    queries = [draw.query() for _ in range(count)] + [draw.ordered_query()[0] for _ in range(count // 4)]
    queries = [form.format(query) for query in queries]
    setup = declare(rankfold, rows)
    wanted = answers(rankfold, setup, queries)
    for ranks, *options in ways:
        for query, got, alone in zip(queries, answers(rankfold, setup, queries, *options, ranks=ranks), wanted):
            is_same = got == alone  # pytest would take minutes to show the difference
            assert is_same, (query, ranks, options)


@pytest.mark.parametrize(
    "count, ways",
    [
        (24, [(2, "--join", "shuffle")]),
        pytest.param(
            60,
            [(ranks, "--join", way) for ranks in range(2, 9) for way in ("broadcast", "shuffle")],
            marks=pytest.mark.full,
        ),
    ],
    ids=["quick", "full"],
)
def test_the_same_bytes_on_any_ranks_broadcast_or_shuffled(rankfold, count, ways):
    rng = random.Random(20)
    rows = tables(rng, sizes=(3, 10, 30, 60), values=8)
    check_same_bytes(rankfold, rows, JoinQueries(rng, rows, full_dialect=True), count, ways)


@pytest.mark.full
def test_the_same_bytes_when_joins_spill(rankfold):
    rng = random.Random(21)
    rows = tables(rng, sizes=(50, 3000, 200000, 300000), values=400000)
    ways = [(1, "--memory", "16M"), (3, "--memory", "16M", "--join", "shuffle")]
    # Many groups come in any order, unless a LIMIT sees it.
    limited = "SELECT * FROM ({}) LIMIT 1000000"
    check_same_bytes(rankfold, rows, JoinQueries(rng, rows, full_dialect=True, keyed=True), 24, ways, limited)
