"""The inputs of DISTINCT calls go along with their groups where groups are many, and alone where they are few."""

import random
from collections import defaultdict

import pytest

ROWS = 150_000
QUERY = """SELECT k, count(DISTINCT a), sum(DISTINCT b), median(DISTINCT a), count(*), sum(a), first(b)
           FROM 't.csv' GROUP BY k ORDER BY k"""


def key_of(shape, row, draw):
    # Ranks that see only one of the halves choose different routes.
    is_few = shape == "few" or (shape == "both" and row < ROWS // 2) or (shape == "late" and row > ROWS // 3)
    return f"a key of some length {draw(3 if is_few else 30_000):05}"


def expected_row(key, rows):
    values = sorted({a for a, _ in rows})
    median = (values[len(values) // 2] + values[(len(values) - 1) // 2]) / 2
    cells = len(values), sum({b for _, b in rows}), median, len(rows), sum(a for a, _ in rows), rows[0][1]
    return [key, *map(str, cells)]


@pytest.mark.parametrize("shape, options", [
    ("many", ["-n", 3]),
    ("many", ["-n", 1, "--memory", "16M"]),
    ("many", ["-n", 2, "--checkpoint", "saved"]),
    ("few", ["-n", 2]),
    ("both", ["-n", 2]),
    ("late", ["-n", 2, "--memory", "16M"]),
])
def test_each_distinct_value_counts_once(rankfold, shape, options):
    draw = random.Random(5).randrange
    groups, lines = defaultdict(list), ["k,a,b"]
    for row in range(ROWS):
        key = key_of(shape, row, draw)
        a, b = draw(50_000 if int(key[-5:]) < 3 else 8), draw(100)
        groups[key].append((a, b))
        lines.append(f"{key},{a},{b}")
    rankfold.write("t.csv", "\n".join(lines) + "\n")
    expected = [expected_row(key, groups[key]) for key in sorted(groups)]
    for _ in range(1 + ("--checkpoint" in options)):
        assert rankfold.rows(QUERY, *options) == expected


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_key_counts_once_in_its_group(rankfold, ranks):
    rankfold.write("t.csv", "k,j\na,1\na,1\na,\n,2\nb,2\n")
    calls = "count(DISTINCT k), count(DISTINCT j), count(DISTINCT k) FILTER (WHERE j = 2), sum(DISTINCT j)"
    rows = rankfold.sql(f"SELECT k, j, {calls} FROM 't.csv' GROUP BY k, j", "--no-header", ranks=ranks)
    assert rows.split() == [",2,0,1,0,2", "a,,1,0,0,", "a,1,1,1,0,1", "b,2,1,1,1,2"]
    query = "SELECT k, count(DISTINCT k) FROM 't.csv' GROUP BY ROLLUP (k) ORDER BY 1, 2"
    assert rankfold.sql(query, "--no-header", ranks=ranks).split() == [",0", ",2", "a,1", "b,1"]
