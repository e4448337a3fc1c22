"""Every way to run a join gives SQLite's rows, in the order of the left table and then of the right."""

import random
import re
import sqlite3

import pytest

COLUMNS = "id BIGINT, near BIGINT, far BIGINT, word STRING, ratio DOUBLE, n BIGINT"
STRATEGIES = ["auto", "broadcast", "reverse", "shuffle"]
KEYS = [["near"], ["far"], ["word"], ["ratio"], ["near", "word"], ["far", "n"]]
RESIDUALS = ["a.n < b.n", "(a.id + b.id) % 3 = 0", "a.word <> b.word", "b.n > 100"]
ORDER = " ORDER BY a.id NULLS LAST, b.id"
KINDS = ["INNER", "LEFT"]


def draw_rows(draw, count, distinct, heavy_share=0.0, null_share=0.05):
    def maybe(value):
        return None if draw.random() < null_share else value

    rows = []
    for number in range(count):
        key = 7 if draw.random() < heavy_share else draw.randrange(distinct) if distinct else number
        far = (key * 0x9E3779B97F4A7C15) % 2**64 - 2**63
        word = f"w{key}" + "x" * (key % 3 * 12)
        rows.append((number, maybe(key - 5), maybe(far), maybe(word), maybe(key / 4), maybe(draw.randrange(4))))
    return rows


class Tables:
    def __init__(self, rankfold, **tables):
        self.rankfold, self.oracle, self.declarations = rankfold, sqlite3.connect(":memory:"), ""
        for name, rows in tables.items():
            lines = "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)
            rankfold.write(f"{name}.csv", "id,near,far,word,ratio,n\n" + lines)
            self.declarations += f"CREATE TEMPORARY TABLE {name}({COLUMNS}) USING csv OPTIONS (path '{name}.csv');"
            self.oracle.execute(f"CREATE TABLE {name}({COLUMNS.replace('STRING', 'TEXT')})")
            self.oracle.executemany(f"INSERT INTO {name} VALUES (?, ?, ?, ?, ?, ?)", rows)
            for column in ("near", "far", "word", "ratio"):
                self.oracle.execute(f"CREATE INDEX {name}_{column} ON {name}({column})")

    def expected(self, query, order):
        rows = self.oracle.execute(query.replace("<=>", "IS") + order)
        return [",".join("-" if cell is None else str(cell) for cell in row) for row in rows]

    def check(self, queries, *options):
        """Runs pairs of a query and the ORDER BY that SQLite needs for it. Returns what --stats says."""
        script = self.declarations + "".join(f"{query}; SELECT 'end';" for query, _ in queries)
        done = self.rankfold.run("sql", script, "--no-header", "--null-value", "-", "--stats", *options)
        assert done.returncode == 0, done.stderr
        for (query, order), got in zip(queries, done.stdout.split("end\n")[:-1], strict=True):
            same = got.split() == self.expected(query, order)
            assert same, (query, options)
        return done.stderr


def queries_for(kind, on):
    """One in which the order shows, and one in which it is free."""
    if kind in ("EXISTS", "NOT EXISTS", "MARK"):
        test = f"EXISTS (SELECT 1 FROM b WHERE {on})"
        source = "FROM a WHERE " + {"EXISTS": test, "NOT EXISTS": f"NOT {test}", "MARK": f"a.n = 0 OR {test}"}[kind]
        return [
            (f"SELECT a.id, a.word {source}", " ORDER BY a.id"),
            (f"SELECT count(*), sum(a.id), max(a.word) {source}", ""),
        ]
    source = f"FROM a {kind} JOIN b ON {on}"
    return [
        (f"SELECT a.id, b.id, b.word, a.far {source}", ORDER),
        (f"SELECT count(*), count(a.id), count(b.id), sum(a.id % 89 * b.id), max(b.word) {source}", ""),
    ]


def draw_condition(draw, is_small):
    keys = draw.choice(KEYS + [[]] * is_small)
    parts = [f"a.{key} {draw.choice(['=', '=', '<=>' if is_small else '='])} b.{key}" for key in keys]
    return " AND ".join(parts + draw.sample(RESIDUALS, draw.choice([0, 1]) if keys else 1))


def run_seed(rankfold, seed):
    draw = random.Random(seed)
    sizes = draw.choice([(5000, 300), (300, 5000), (2500, 2500), (40, 300), (300, 40), (0, 50), (50, 0), (1, 1)])
    distinct = [draw.choice([0, max(sizes) // 2 + 1, 2 * max(sizes)]) for _ in sizes]
    heavy = draw.choice([(0, 0), (0.4, 0.002), (0.002, 0.4)]) if min(sizes) > 100 else (0.3, 0.3)
    a, b = (draw_rows(draw, *shape, draw.choice([0, 0.05])) for shape in zip(sizes, distinct, heavy))
    tables = Tables(rankfold, a=a, b=b)
    queries = [query for kind in 2 * KINDS for query in queries_for(kind, draw_condition(draw, min(sizes) < 100))]
    for strategy in STRATEGIES:
        tables.check(queries, "--join", strategy, "-n", draw.choice([1, 2, 3, 5]))


@pytest.mark.parametrize("seed", range(4))
def test_random_joins(rankfold, seed):
    run_seed(rankfold, seed)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(4, 40))
def test_more_random_joins(rankfold, seed):
    run_seed(rankfold, seed)


def figure(stats, pattern):
    return [float(found) for found in re.findall(pattern, stats, re.MULTILINE)]


@pytest.fixture(scope="module")
def large_rows():
    draw = random.Random(1)
    return draw_rows(draw, 90_000, 80_000), draw_rows(draw, 60_000, 0)


@pytest.mark.parametrize("ranks", [1, 3])
def test_two_tables_that_spill(rankfold, large_rows, ranks):
    tables = Tables(rankfold, a=large_rows[0], b=large_rows[1])
    queries = [query for kind in KINDS[-2:] for query in queries_for(kind, "a.word = b.word AND a.n <> b.n")]
    stats = tables.check(queries, "--memory", "4M", "-n", ranks)
    assert sum(figure(stats, r"(\d+) shuffled")) == len(queries)
    assert max(figure(stats, r"^spill .* (\d+)$")) > 1e6
    assert max(figure(stats, r"peak memory of a rank: (\S+)")) < 6


@pytest.mark.parametrize("ranks", [1, 3])
def test_one_key_that_exceeds_memory_on_both_sides(rankfold, ranks):
    def rows(count):
        return [(i, 7 if i % 50 else i, i, f"{i:05}" + "x" * 4000, 0.5, i % 4) for i in range(count)]

    tables = Tables(rankfold, a=rows(1300), b=rows(1200))
    query = "SELECT a.id, b.id, length(a.word || b.word) FROM a {} JOIN b ON a.near = b.near AND a.id - 3 * b.id = 1"
    queries = [(query.format(kind), ORDER) for kind in KINDS[:4]]
    stats = tables.check(queries, "--memory", "4M", "-n", ranks)
    assert figure(stats, r"(\d+) heavy keys") == [ranks > 1] * len(queries)
    assert max(figure(stats, r"peak memory of a rank: (\S+)")) < 6
