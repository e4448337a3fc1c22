"""A rank whose keys do not repeat sends its rows unaggregated, and their owner may still see each key many times."""

import random

import pytest

KEYS, REPEATS = 40_000, 12


@pytest.mark.parametrize("ranks", [3, pytest.param(8, marks=pytest.mark.full)])
def test_an_owner_counts_and_sums_every_row(rankfold, ranks):
    rankfold.write("t.csv", "k,x\n" + "".join(f"{k},{k % 97}.25\n" for k in range(KEYS * 10, KEYS * 11)) * REPEATS)
    inner = "SELECT k, count(x) AS n, sum(x) AS total FROM 't.csv' GROUP BY k"
    query = f"SELECT count(*), count_if(n = {REPEATS} AND total = {REPEATS} * (k % 97 + 0.25)) FROM ({inner})"
    assert rankfold.rows(query, "-n", ranks) == [[str(KEYS)] * 2]


@pytest.mark.parametrize("memory", ["1G", "64M"])
def test_rare_keys_go_round_a_table_that_holds_the_frequent_ones(rankfold, memory):
    rng = random.Random(5)
    keys = [int(3_000_000 ** rng.random()) for _ in range(700_000)]
    rankfold.write("t.csv", "k,n\n" + "".join(f"a key that is long {k},{n}\n" for n, k in enumerate(keys)))
    groups = {}
    for n, k in enumerate(keys):
        groups.setdefault(f"a key that is long {k}", []).append(n)
    sql = "SELECT k, first(n), last(n), sum(n), count(DISTINCT n % 3), median(n) FROM 't.csv' GROUP BY k"
    found = {k: tuple(map(float, rest)) for k, *rest in rankfold.rows(sql, "-n", 2, "--memory", memory)}
    assert found == {
        k: (ns[0], ns[-1], sum(ns), len({n % 3 for n in ns}), (ns[len(ns) // 2] + ns[~(len(ns) // 2)]) / 2)
        for k, ns in groups.items()
    }
