"""An error is that of the earliest row, names its line, and shows no plugin that row twice."""

import pytest

TWICE = "LATERAL VIEW picky_twice(n, {}) g AS copy"
PAIRS = "JOIN range(3) ON id >= n % 2"
HOP = "window(timestamp_seconds(n), '10 seconds', '4 seconds')"

# In each, the row with n = 2500 is the earliest to fail, though not the first that a batch meets.
QUERIES = [
    "SELECT picky(n, 2600), picky(n, 2500), picky(n, 2700) FROM t",
    "SELECT picky(picky(n, 2600), 2500) FROM t",
    "SELECT 1 / (n - 2600), picky(n, 2500) FROM t",
    "SELECT CASE WHEN n % 2 = 1 THEN picky(n, 2601) WHEN n % 5 = 0 THEN picky(n, 2500) END FROM t",
    "SELECT picky(n, 2500) FROM t WHERE n % 4 = 0 AND picky(n, 2600) >= 0",
    "SELECT picky_count(n, 2600), picky_count(n, 2500), sum(picky(n, 2700)) FROM t",
    "SELECT picky_count(nullif(n, 2400), 2500) FILTER (WHERE n % 4 = 0) FROM t GROUP BY n % 7",
    "SELECT picky_count(n, 2500) FROM t GROUP BY ROLLUP(n % 7, picky(n, 2600))",
    "SELECT picky(n, 2500), repeat('x', n * 3) FROM t WHERE n % 2 = 0",
    f"SELECT picky(copy, 2500) FROM t {TWICE.format(2600)}",
    f"SELECT picky(copy, 2600) FROM t {TWICE.format(2500)}",
    f"SELECT picky(n + id * 10000, 2500) FROM t {PAIRS} AND picky(n + id, 2600) > 0",
    f"SELECT picky(n + id, 2600) FROM t {PAIRS} AND picky(n - id, 2500) > 0",
    f"SELECT picky_count(n, 2500), picky_count(n, 2503) FROM t WHERE n % 3 > 0 GROUP BY {HOP}",
    "SELECT picky(n, 2500) FROM t UNION ALL SELECT picky(n, 7) FROM t",
]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("query", QUERIES)
def test_the_earliest_row_fails_once(rankfold, query, ranks):
    rankfold.write("t.csv", "n\n" + "".join(f"{n}\n" for n in range(4000)))
    query = f"WITH t AS (SELECT * FROM 't.csv') {query}"
    message = rankfold.error(query, "--load", rankfold.plugin("picky"), "-n", ranks, "--memory", "64M")
    assert "t.csv:2502: picky" in message and "refuses 2500" in message


def test_a_row_among_very_many_groups_is_named(rankfold):
    rankfold.write("t.csv", "n\n" + "".join(f"{n}\n" for n in range(300_000)))
    query = "SELECT picky_count(n, 250001), picky_count(n, 250000) FROM 't.csv' GROUP BY n"
    assert "t.csv:250002: " in rankfold.error(query, "--load", rankfold.plugin("picky"), "-n", 1)
