"""Sorting, joining, LIMIT and lazy expressions agree with Python, on any ranks and in little memory."""

import json
import math
import random

import pytest

RANKS = pytest.mark.parametrize("ranks", [1, 3])


def results(rankfold, queries, ranks=1, memory="1G"):
    """The rows of each query, as lists of values."""
    output = rankfold.sql(";SELECT 0 AS next;".join(queries), "--format", "jsonl", "--memory", memory, ranks=ranks)
    return [[list(json.loads(line).values()) for line in part.splitlines()] for part in output.split('{"next":0}\n')]


def write_table(rankfold, name, header, rows):
    def cell(value):
        return "" if value is None else '""' if value == "" else str(value)

    rankfold.write(name, header + "\n" + "".join(",".join(map(cell, row)) + "\n" for row in rows))


def maybe(generator, value):
    return None if generator.random() < 0.1 else value


# Each key as SQL, and as a Python value that sorts alike.
SORT_KEYS = {
    "n": lambda row: row[1],
    "x": lambda row: None if row[2] is None else (math.isnan(row[2]), 0 if math.isnan(row[2]) else row[2]),
    "s": lambda row: None if row[3] is None else row[3].encode(),
    "code": lambda row: None if row[4] is None else (int(row[4]), row[4]),
    "n > 0": lambda row: None if row[1] is None else row[1] > 0,
    "CAST(n AS DECIMAL(30,10))": lambda row: row[1],
    "array(id % 5, id % 3)": lambda row: (row[0] % 5, row[0] % 3),
}


def sortable_rows(generator, count):
    def row(index):
        number = generator.choice([generator.randrange(-3, 4), generator.randrange(-(2**63), 2**63)])
        real = generator.choice([math.nan, math.inf, -math.inf, 0.0, -0.0, generator.uniform(-9, 9)])
        text = "".join(generator.choices(["a", "é", "abcdefg", "z" * 14], k=generator.randrange(4)))
        code = "0" * generator.randrange(3) + str(generator.randrange(10 ** generator.choice([1, 2, 5])))
        return [index, *(maybe(generator, value) for value in (number, real, text, code))]

    return [row(index) for index in range(count)]


def random_order(generator, rows):
    keys = generator.sample(sorted(SORT_KEYS), generator.randint(1, 3))
    clauses = []
    for key in reversed(keys):
        descending, nulls_first, value = generator.random() < 0.5, generator.random() < 0.5, SORT_KEYS[key]
        nulls = [row for row in rows if value(row) is None]
        others = sorted((row for row in rows if value(row) is not None), key=value, reverse=descending)
        rows = nulls + others if nulls_first else others + nulls
        clauses.insert(0, f"{key} {'DESC' if descending else 'ASC'} NULLS {'FIRST' if nulls_first else 'LAST'}")
    return ", ".join(clauses), [row[0] for row in rows]


@pytest.mark.parametrize(
    "count, trials, ranks, memory",
    [(5000, 30, 1, "1G"), (5000, 15, 3, "1G"), (70000, 2, 3, "1G")]
    + [pytest.param(600000, 6, n, "16M", marks=pytest.mark.full) for n in (1, 2)],
)
def test_order_by_is_stable(rankfold, count, trials, ranks, memory):
    generator = random.Random(count)
    rows = sortable_rows(generator, count)
    write_table(rankfold, "t.csv", "id,n,x,s,code", rows)
    queries, expected = [], []
    for trial in range(trials):
        clause, ids = random_order(generator, rows)
        limit = [count, 7, count // 3][trial % 3]
        queries.append(f"SELECT id FROM 't.csv' ORDER BY {clause}" + f" LIMIT {limit} OFFSET 2" * (limit < count))
        expected.append(ids if limit == count else ids[2:][:limit])
    for query, wanted, got in zip(queries, expected, results(rankfold, queries, ranks, memory), strict=True):
        assert [row[0] for row in got] == wanted, query


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_sort_spills(rankfold, ranks):
    count = 400000
    rankfold.write("t.csv", "id\n" + "".join(f"{i}\n" for i in range(count)))
    query = "SELECT id FROM (SELECT id, lpad(CAST(id * 7919 % 1000 AS STRING), 60, '0') AS k FROM 't.csv') ORDER BY k"
    done = rankfold.run("sql", query, "-n", ranks, "--memory", "16M", "--stats")
    assert "spill" in done.stderr
    assert list(map(int, done.stdout.split()[1:])) == sorted(range(count), key=lambda i: i * 7919 % 1000)


@RANKS
def test_joins_keep_both_orders(rankfold, ranks):
    generator = random.Random(5)

    def table(count):
        return [
            [i, maybe(generator, generator.randrange(12)), maybe(generator, generator.choice(["p", "q" * 20]))]
            for i in range(count)
        ]

    left, right = table(2500), [row for row in table(90) if row[1] != 3]
    write_table(rankfold, "a.csv", "id,n,s", left)
    write_table(rankfold, "b.csv", "id,n,s", right)
    conditions = {
        "a.n = b.n": lambda a, b: a[1] is not None and a[1] == b[1],
        "a.n = b.n AND a.s = b.s": lambda a, b: None not in a and a[1:] == b[1:],
        "a.n = b.n AND a.id % 97 < b.id": lambda a, b: a[1] is not None and a[1] == b[1] and a[0] % 97 < b[0],
        "a.id = b.id AND b.id < 0": lambda a, b: False,
    }
    cases = [(kind, on) for kind in ("INNER", "LEFT") for on in conditions]
    queries = [f"SELECT a.id AS l, b.id AS r FROM 'a.csv' a {kind} JOIN 'b.csv' b ON {on}" for kind, on in cases]
    for (kind, on), got in zip(cases, results(rankfold, queries, ranks), strict=True):
        unmatched = [None] if kind == "LEFT" else []
        assert got == [[a[0], b] for a in left for b in [b[0] for b in right if conditions[on](a, b)] or unmatched]


@RANKS
def test_two_tables_that_do_not_fit_are_joined(rankfold, ranks):
    rankfold.write("t.csv", "id\n" + "".join(f"{i}\n" for i in range(400000)))
    query = "SELECT count(*) FROM 't.csv' a JOIN 't.csv' b ON a.id = b.id"
    assert rankfold.rows(query, "--memory", "16M", "-n", ranks) == [["400000"]]


@RANKS
def test_a_limit_meets_only_the_errors_before_it(rankfold, ranks):
    rankfold.write("t.csv", "id\n" + "".join(f"{i}\n" for i in range(9000)))
    risky = "SELECT id, 1 DIV (4000 - id) AS r FROM 't.csv'"
    queries = [
        f"{risky} LIMIT 3 OFFSET 3997",
        f"SELECT id FROM ({risky}) WHERE r = 1 LIMIT 1",
        f"SELECT -1, 0 UNION ALL {risky} UNION ALL SELECT -2, 0 LIMIT 2 OFFSET 3999",
        "SELECT id, 1 DIV (5 - id) FROM (SELECT id FROM 't.csv' LIMIT 9) LIMIT 1 OFFSET 4",
    ]
    assert results(rankfold, queries, ranks) == [
        [[3997, 0], [3998, 0], [3999, 1]],
        [[3999]],
        [[3998, 0], [3999, 1]],
        [[4, 1]],
    ]
    assert "zero" in rankfold.error(f"{risky} LIMIT 4001", "-n", ranks)
    two_faults = "SELECT 1 DIV (id - 20), 9223372036854775797 + id FROM 't.csv'"
    assert "overflow" in rankfold.error(two_faults, "-n", ranks)


def random_expression(generator, depth, is_condition):
    """SQL, and the same as a function of a and b."""
    if depth == 0 and not is_condition:
        return generator.choice([("a", lambda a, b: a), ("b", lambda a, b: b), ("2", lambda a, b: 2)])
    kind = "compare" if depth == 0 else generator.choice(["AND", "OR"] if is_condition else ["CASE", "coalesce", "%"])
    logic = kind in ("AND", "OR")
    (x, f), (y, g) = (random_expression(generator, max(depth - 1, 0), logic) for _ in range(2))

    def strict(operation):
        return lambda *row: None if None in (f(*row), g(*row)) else operation(f(*row), g(*row))

    if kind == "compare":
        return f"({x} < {y})", strict(lambda p, q: p < q)
    if logic:
        decides = kind == "OR"

        def three_valued(*row):
            both = f(*row), g(*row)
            return decides if decides in both else None if None in both else not decides

        return f"({x} {kind} {y})", three_valued
    if kind == "%":
        guarded = f"CASE WHEN b <> 0 AND ({x} + 7) % b > 0 THEN {x} % b ELSE {y} END"
        return guarded, lambda a, b: f(a, b) % b if b and f(a, b) is not None and (f(a, b) + 7) % b else g(a, b)
    if kind == "coalesce":
        return f"coalesce({x}, {y})", lambda *row: g(*row) if f(*row) is None else f(*row)
    when, test = random_expression(generator, depth - 1, True)
    return f"CASE WHEN {when} THEN {x} ELSE {y} END", lambda *row: f(*row) if test(*row) else g(*row)


def test_lazy_expressions(rankfold):
    generator = random.Random(9)
    rows = [[i, *(maybe(generator, generator.randrange(bound)) for bound in (5, 4))] for i in range(2500)]
    write_table(rankfold, "t.csv", "id,a,b", rows)
    expressions = [random_expression(generator, generator.randint(1, 3), i % 2) for i in range(60)]
    columns = ", ".join(f"{sql} AS c{i}" for i, (sql, _) in enumerate(expressions))
    answers = {(a, b): [value(a, b) for _, value in expressions] for a, b in {tuple(row[1:]) for row in rows}}
    assert results(rankfold, [f"SELECT {columns} FROM 't.csv'"]) == [[answers[a, b] for _, a, b in rows]]


def test_only_a_value_that_is_too_wide_by_itself_fails(rankfold):
    rankfold.write("t.csv", "v\n" + "x\n" * 2000)
    query = "SELECT sum(length(repeat(v, {}))) FROM 't.csv'"
    assert rankfold.rows(query.format(12_000), "--memory", "16M") == [["24000000"]]
    assert "raise --memory" in rankfold.error(query.format(24_000_000), "--memory", "16M")
