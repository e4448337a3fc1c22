"""Enough rows that each rank's range is cut into pieces."""

import random

import pytest

ROWS = 300_000
KEYS = {
    "numbers": lambda rng: rng.randrange(-50_000, 50_000),
    "urls": lambda rng: rng.choice(["https://a.example/"] * 5000 + ["h", "https:", "z"]) + str(rng.randrange(90_000)),
    "one common value": lambda rng: rng.choice([7, rng.randrange(1_000_000)]),
}


def write_keys(rankfold, kind):
    rng = random.Random(kind)
    keys = [KEYS[kind](rng) if rng.random() > 0.01 else None for _ in range(ROWS)]
    rankfold.write("t.csv", "k,n\n" + "".join(f"{'' if k is None else k},{n}\n" for n, k in enumerate(keys)))
    return keys


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize("direction, memory", [("ASC NULLS LAST", "1G"), ("DESC NULLS LAST", "32M")])
def test_ties_keep_the_order_of_the_input(rankfold, kind, direction, memory):
    keys = write_keys(rankfold, kind)
    is_down = direction.startswith("DESC")
    present = sorted((n for n, k in enumerate(keys) if k is not None), key=keys.__getitem__, reverse=is_down)
    found = rankfold.rows(f"SELECT n FROM 't.csv' ORDER BY k {direction}", "-n", 2, "--memory", memory)
    assert [int(n) for n, in found] == present + [n for n, k in enumerate(keys) if k is None]


def test_a_window_sees_its_partition_whole(rankfold):
    keys = write_keys(rankfold, "urls")
    seen, expected = {}, 0
    for n, k in enumerate(keys):
        seen[k] = seen.get(k, 0) + 1
        expected += n * seen[k]
    inner = "SELECT n, row_number() OVER (PARTITION BY k ORDER BY n) AS place FROM 't.csv'"
    assert rankfold.rows(f"SELECT sum(n * place) FROM ({inner})", "-n", 2) == [[str(expected)]]
