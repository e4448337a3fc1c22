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
KINDS = ["INNER", "LEFT", "RIGHT", "FULL", "EXISTS", "NOT EXISTS", "MARK"]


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
        assert done.returncode == 0, done.stderr[-1000:]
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


def run_seed(rankfold, seed, most_ranks):
    draw = random.Random(seed)
    sizes = draw.choice([(5000, 300), (300, 5000), (2500, 2500), (40, 300), (300, 40), (0, 50), (50, 0), (1, 1)])
    distinct = [draw.choice([0, max(sizes) // 2 + 1, 2 * max(sizes)]) for _ in sizes]
    heavy = draw.choice([(0, 0), (0.4, 0.002), (0.002, 0.4)]) if min(sizes) > 100 else (0.3, 0.3)
    a, b = (draw_rows(draw, *shape, draw.choice([0, 0.05])) for shape in zip(sizes, distinct, heavy))
    tables = Tables(rankfold, a=a, b=b)
    queries = [query for kind in KINDS for query in queries_for(kind, draw_condition(draw, min(sizes) < 100))]
    for strategy in STRATEGIES:
        tables.check(queries, "--join", strategy, "-n", draw.randint(1, most_ranks))


@pytest.mark.parametrize("seed", range(4))
def test_random_joins(rankfold, seed):
    run_seed(rankfold, seed, 3)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(4, 20))
def test_more_random_joins(rankfold, seed):
    run_seed(rankfold, seed, 8)


def figure(stats, pattern):
    return [float(found) for found in re.findall(pattern, stats, re.MULTILINE)]


@pytest.fixture(scope="module")
def large_rows():
    draw = random.Random(1)
    return draw_rows(draw, 90_000, 80_000), draw_rows(draw, 60_000, 0)


@pytest.mark.parametrize("ranks", [1, 3])
def test_two_tables_that_spill(rankfold, large_rows, ranks):
    tables = Tables(rankfold, a=large_rows[0], b=large_rows[1])
    queries = [query for kind in ("FULL", "MARK") for query in queries_for(kind, "a.word = b.word AND a.n <> b.n")]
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
    queries = [(query.format(kind), ORDER) for kind in ("INNER", "FULL")]
    exists = "EXISTS (SELECT 1 FROM b WHERE a.near = b.near AND a.id - 3 * b.id = 1 AND a.word > b.word)"
    queries.append((f"SELECT a.id, length(a.word) FROM a WHERE a.n = 0 OR {exists}", " ORDER BY a.id"))
    stats = tables.check(queries, "--memory", "4M", "-n", ranks)
    assert figure(stats, r"(\d+) heavy keys") == [ranks > 1] * len(queries)
    assert max(figure(stats, r"peak memory of a rank: (\S+)")) < 6


def numbers(rankfold, name, values):
    rankfold.write(name, "k,v\n" + "".join(f"{value},{i}\n" for i, value in enumerate(values)))


def test_a_heavy_key_is_spread_over_the_ranks(rankfold):
    numbers(rankfold, "a.csv", [7] * 3000 + list(range(100, 400)))
    numbers(rankfold, "b.csv", [7] * 300 + list(range(200, 3000)))
    query = "SELECT count(*), sum(a.v * b.v) FROM 'a.csv' a JOIN 'b.csv' b USING (k)"
    done = rankfold.run("sql", query, "--join", "shuffle", "-n", 3, "--stats", "--no-header")
    total = sum(range(3000)) * sum(range(300)) + sum((3100 + i) * (300 + i) for i in range(200))
    assert done.stdout == f"{3000 * 300 + 200},{total}\n"
    assert "(1 heavy keys)" in done.stderr


def test_a_built_side_far_above_its_estimate_is_not_built(rankfold):
    numbers(rankfold, "a.csv", range(3000))
    rankfold.write("b.csv", "n\n200000\n")
    query = "SELECT count(*), sum(v) FROM 'a.csv' JOIN (SELECT explode(sequence(1, n)) AS k FROM 'b.csv') USING (k)"
    done = rankfold.run("sql", query, "--stats", "--no-header")
    assert done.stdout == f"2999,{sum(range(3000))}\n"
    assert "1 broadcast (1 reversed)" in done.stderr


@pytest.mark.parametrize("key", ["k", "k * 1000000007", "'w' || k"])
def test_built_keys_filter_the_rows_below_groups_unions_and_joins(rankfold, key):
    rankfold.sql(f"SELECT {key} AS k, k % 7 AS v FROM (SELECT id AS k FROM range(9000))", "-o", "a.csv")
    rankfold.sql(f"SELECT {key} AS k FROM (SELECT id * 500 AS k FROM range(9))", "-o", "b.csv")
    rows = "SELECT k, v FROM 'a.csv' UNION ALL SELECT k, id FROM 'a.csv' LEFT JOIN range(3) ON v = id"
    query = f"SELECT count(*), sum(s) FROM (SELECT k, sum(v) AS s FROM ({rows}) GROUP BY k) JOIN 'b.csv' USING (k)"
    done = rankfold.run("sql", query, "--stats", "--no-header", "-n", 2)
    assert done.stdout == f"9,{sum(k % 7 * (1 + (k % 7 < 3)) for k in range(0, 4500, 500))}\n"
    assert figure(done.stderr, r"ruled out by join keys: (\d+)")[0] > 17000


def test_built_keys_leave_out_folders(rankfold):
    for day in range(20):
        numbers(rankfold, f"t/day={day}/part.csv", range(100))
    query = "SELECT sum(day) FROM 't' JOIN (VALUES (3), (11)) AS wanted(day) USING (day)"
    done = rankfold.run("sql", query, "--stats", "--no-header")
    assert done.stdout == "1400\n" and "rows scanned: 200\n" in done.stderr


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_earliest_row_fails(rankfold, strategy):
    numbers(rankfold, "a.csv", range(9000))
    numbers(rankfold, "b.csv", range(5000, 1000, -1))
    query = "SELECT sum(CAST(if(a.v < 2500, '1', 'x' || b.v) AS INT)) FROM 'a.csv' a JOIN 'b.csv' b USING (k)"
    message = rankfold.error(query, "--join", strategy, "-n", 3)
    assert "a.csv:2502: " in message and "'x2500'" in message


def test_the_earliest_row_fails_when_no_table_fits(rankfold):
    numbers(rankfold, "a.csv", range(200_000))
    query = "SELECT sum(CAST(if(a.v < 2500, '1', 'x' || b.v) AS INT)) FROM 'a.csv' a JOIN 'a.csv' b USING (k)"
    assert "'x2500'" in rankfold.error(query, "--memory", "4M", "-n", 3)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_limit_takes_the_first_rows_of_a_full_join(rankfold, strategy):
    numbers(rankfold, "a.csv", range(5000))
    numbers(rankfold, "b.csv", range(5003, 4990, -1))
    query = "SELECT a.k, b.k FROM 'a.csv' a FULL JOIN 'b.csv' b ON a.k = b.k LIMIT 3 OFFSET "
    got = rankfold.sql(f"{query} 10; {query} 4999", "--join", strategy, "-n", 3, "--no-header")
    assert got.split() == ["10,", "11,", "12,", "4999,4999", ",5003", ",5002"]


def test_a_join_without_a_key_says_so(rankfold):
    numbers(rankfold, "a.csv", range(40_000))
    query = "SELECT a.k FROM 'a.csv' a JOIN 'a.csv' b ON a.v <= b.k LIMIT 1"
    assert "has no key" in rankfold.run("sql", query).stderr


@pytest.mark.parametrize(
    "kind,memory,count,reason",
    [("JOIN", "64M", 150_000, None), ("JOIN", "4M", 150_000, "does not fit"), ("FULL JOIN", "64M", 250_000, "a join")],
)
def test_a_checkpoint_is_used_only_where_rows_pass_at_once(rankfold, kind, memory, count, reason):
    numbers(rankfold, "a.csv", range(230_000))
    numbers(rankfold, "b.csv", range(80_000, 250_000))
    query = f"SELECT count(*), count(a.v + b.v) FROM 'a.csv' a {kind} 'b.csv' b ON a.k = b.k"
    for _ in range(2):
        done = rankfold.run("sql", query, "--checkpoint", "saved", "--memory", memory, "--stats", "--no-header")
        assert done.stdout == f"{count},150000\n"
    assert (figure(done.stderr, r"rows scanned: (\d+)") == [170_000]) == (reason is None)
    assert ("without a checkpoint" in done.stderr and reason in done.stderr) if reason else "without" not in done.stderr


def test_a_stream_joins_with_a_table_that_fits(rankfold):
    numbers(rankfold, "b.csv", range(5, 300_000))
    query = "SELECT s.k, v FROM read_stream('-') s {} JOIN 'b.csv' b ON s.k = b.k"
    assert rankfold.rows(query.format("LEFT"), "--join", "shuffle", stdin="k\n9\n1\n") == [["9", "4"], ["1", ""]]
    assert "does not fit" in rankfold.error(query.format("LEFT"), "--memory", "4M", stdin="k\n9\n")
    assert "RIGHT or FULL JOIN" in rankfold.error(query.format("FULL"), stdin="k\n9\n")


def test_built_keys_filter_parquet_rows(rankfold):
    rankfold.sql("SELECT id AS k, 'w' || id % 50 AS word, nullif(id % 9, 0) AS v FROM range(20000)", "-o", "a.parquet")
    wanted = "(VALUES (3, 'w3'), (9003, 'w3'), (9004, 'w4'), (18010, 'w11')) AS wanted(k, word)"
    query = f"SELECT a.k, v FROM 'a.parquet' a JOIN {wanted} USING (k, word) WHERE v < 4 OR v IS NULL"
    done = rankfold.run("sql", query, "--stats", "--no-header")
    assert done.stdout == "3,3\n9003,3\n" and "ruled out by join keys: 19997\n" in done.stderr


def test_a_stream_passes_through_a_long_chain_of_joins(rankfold):
    joins = "".join(f" LEFT JOIN (VALUES (1, {i}), (2, 0)) AS t{i}(k, v) ON s.k = t{i}.k" for i in range(200))
    query = f"SELECT s.k, t0.v + t199.v FROM read_stream('-') s {joins}"
    assert rankfold.rows(query, stdin="k\n1\n3\n") == [["1", "199"], ["3", ""]]


def test_built_text_with_few_values_and_then_many(rankfold):
    def words(i):
        return ["" if i % 11 == 0 else f"{i % 5}" + "x" * (i % 2 * 20), f"w{i if i > 9000 else i % 3}"]

    numbers(rankfold, "a.csv", range(0, 60_000, 3))
    rankfold.write("b.csv", "k,few,many\n" + "".join(f"{i},{','.join(words(i))}\n" for i in range(20_000)))
    got = rankfold.rows("SELECT few, many FROM 'a.csv' LEFT JOIN 'b.csv' USING (k)", "--join", "broadcast", "-n", 2)
    assert got == [words(i) if i < 20_000 else ["", ""] for i in range(0, 60_000, 3)]


@pytest.mark.parametrize("strategy", STRATEGIES[1:])
def test_keys_of_other_types(rankfold, strategy):
    keys = ["array(id, 1)", "CAST(id / 4 AS DECIMAL(30,2))", "date_add(DATE '2020-01-01', id)"]
    query = "WITH t AS (SELECT id, {} AS k, array(id) AS items FROM range(3000)) SELECT a.id, b.items[0] FROM t a"
    query += " FULL JOIN (SELECT * FROM t WHERE id % 3 = 0) b ON a.k = b.k;"
    got = rankfold.sql("".join(map(query.format, keys)), "--join", strategy, "-n", 2, "--no-header")
    assert got.split() == [f"{i},{'' if i % 3 else i}" for i in range(3000)] * len(keys)
