"""Seeded random window functions agree with a naive evaluation, and give the same bytes on any ranks and memory."""

import calendar
import datetime
import json
import math
import random
import statistics
import subprocess
from dataclasses import dataclass
from fractions import Fraction

import pytest
from test_sql_against_duckdb import agree, duckdb  # noqa: F401

COLUMNS = ["id", "few", "many", "skewed", "block", "n", "x", "s", "day", "at"]
END_MARK = '{"next":0}\n'


def make_rows(rng, count):
    """`id` and `block` are in input order, so some windows find their rows sorted."""

    def maybe(value):
        return None if rng.random() < 0.1 else value

    def row(index):
        return [
            index,
            maybe(rng.choice(["a", "b", "a key of more than fifteen bytes"])),
            rng.randrange(count // 7 + 1),
            0 if rng.random() < 0.8 else rng.randrange(50),
            int(4 * (index / count) ** 3),
            maybe(rng.randrange(-20, 20)),
            maybe(rng.choice([1e300, -1e300, 1e-300]) if rng.random() < 0.002 else rng.randrange(10**6) / 1000),
            maybe(rng.choice(["p", "q", "a longer text, which is not inline"]) + str(rng.randrange(9))),
            maybe(datetime.date(2020, 1, 1) + datetime.timedelta(rng.randrange(200))),
            datetime.datetime(2021, 2, 20) + datetime.timedelta(hours=rng.randrange(1200)),
        ]

    return [dict(zip(COLUMNS, row(index))) for index in range(count)]


def write_rows(rankfold, rows):
    def cell(value):
        return "" if value is None else f'"{value}"' if "," in str(value) else str(value)

    lines = [",".join(COLUMNS)] + [",".join(map(cell, row.values())) for row in rows]
    rankfold.write("t.csv", "\n".join(lines) + "\n")


def add_months(time, months):
    year, month = divmod(time.year * 12 + time.month - 1 + months, 12)
    return time.replace(year=year, month=month + 1, day=min(time.day, calendar.monthrange(year, month + 1)[1]))


# How to write a distance along a key, and how to go that far.
DISTANCES = {
    "id": ("{}", lambda key, amount: key + amount),
    "block": ("{}", lambda key, amount: key + amount),
    "n": ("{}.5", lambda key, amount: key + amount + math.copysign(0.5, amount)),
    "x": ("{}", lambda key, amount: key + amount),
    "day": ("INTERVAL {} DAYS", lambda key, amount: key + datetime.timedelta(amount)),
    "at": ("INTERVAL {} MONTHS", add_months),
}


@dataclass
class Window:
    partition: list
    order: list  # of (column, descends, nulls first)

    def sql(self, frame=""):
        keys = [
            f"`{key}` {'DESC' if descends else 'ASC'} NULLS {'FIRST' if nulls_first else 'LAST'}"
            for key, descends, nulls_first in self.order
        ]
        partition = "PARTITION BY " + ", ".join(self.partition) if self.partition else ""
        return f"({partition} {'ORDER BY ' + ', '.join(keys) if keys else ''} {frame})"

    def partitions(self, rows):
        for key, descends, nulls_first in reversed(self.order):
            nulls = [row for row in rows if row[key] is None]
            others = sorted((row for row in rows if row[key] is not None), key=lambda row: row[key], reverse=descends)
            rows = nulls + others if nulls_first else others + nulls
        groups = {}
        for row in rows:
            groups.setdefault(tuple(row[key] for key in self.partition), []).append(row)
        return groups.values()

    def peers(self, rows, at):
        keys = [key for key, _, _ in self.order]
        first, end = at, at + 1
        while first > 0 and all(rows[first - 1][key] == rows[at][key] for key in keys):
            first -= 1
        while end < len(rows) and all(rows[end][key] == rows[at][key] for key in keys):
            end += 1
        return first, end


@dataclass
class Frame:
    unit: str
    edges: list  # rows or distances ahead; None is UNBOUNDED

    def sql(self, window):
        def edge(side, amount):
            if amount is None:
                return "UNBOUNDED " + ("FOLLOWING" if side else "PRECEDING")
            if amount == 0:
                return "CURRENT ROW"
            form = "{}" if self.unit == "ROWS" else DISTANCES[window.order[0][0]][0]
            return form.format(abs(amount)) + (" FOLLOWING" if amount > 0 else " PRECEDING")

        return f"{self.unit} BETWEEN {edge(0, self.edges[0])} AND {edge(1, self.edges[1])}"

    def place(self, window, rows, at, side):
        amount = self.edges[side]
        if amount is None:
            return side * len(rows)
        if self.unit == "ROWS":
            return max(at + amount + side, 0)
        if amount == 0 or rows[at][window.order[0][0]] is None:
            return window.peers(rows, at)[side]
        key, descends, nulls_first = window.order[0]
        limit = DISTANCES[key][1](rows[at][key], -amount if descends else amount)
        return sum(
            nulls_first if value is None else side if value == limit else (value > limit) == descends
            for value in (row[key] for row in rows)
        )

    def rows(self, window, rows, at):
        return rows[self.place(window, rows, at, 0):self.place(window, rows, at, 1)]


def values(rows, column):
    return [row[column] for row in rows if row[column] is not None]


def nth(items, place):
    return items[place - 1] if 0 < place <= len(items) else None


def or_null(function, items):
    return function(items) if items else None


def exact_mean(items):
    scale = 2**1074
    ratios = (item.as_integer_ratio() for item in items)
    return float(Fraction(sum(top * (scale // bottom) for top, bottom in ratios), scale * len(items)))


FIXED_AGGREGATES = {
    "count(*)": len,
    "count(s)": lambda rows: len(values(rows, "s")),
    "sum(n)": lambda rows: or_null(sum, values(rows, "n")),
    "sum(x)": lambda rows: or_null(math.fsum, values(rows, "x")),
    "avg(x)": lambda rows: or_null(exact_mean, values(rows, "x")),
    "sum(id) FILTER (WHERE n > 3)": lambda rows: or_null(sum, [row["id"] for row in rows if (row["n"] or 0) > 3]),
    "min(x)": lambda rows: or_null(min, values(rows, "x")),
    "max(s)": lambda rows: or_null(max, values(rows, "s")),
    "first_value(s)": lambda rows: rows[0]["s"] if rows else None,
    "last_value(id)": lambda rows: rows[-1]["id"] if rows else None,
    "last_value(s) IGNORE NULLS": lambda rows: nth(values(rows, "s")[::-1], 1),
    "nth_value(s, 3)": lambda rows: nth([row["s"] for row in rows], 3),
    "nth_value(n, 2) IGNORE NULLS": lambda rows: nth(values(rows, "n"), 2),
    "count(DISTINCT few)": lambda rows: len(set(values(rows, "few"))),
}
GROWING_AGGREGATES = {
    "collect_list(n)": lambda rows: values(rows, "n"),
    "median(n)": lambda rows: or_null(statistics.median, values(rows, "n")),
    "list_median(n)": lambda rows: or_null(statistics.median, values(rows, "n")),
    "plundered_list(id)": lambda rows: " ".join(str(row["id"]) for row in rows),
}


def tile(at, size, tiles):
    sizes = [size // tiles + (number < size % tiles) for number in range(tiles)]
    return next(number + 1 for number in range(tiles) if at < sum(sizes[:number + 1]))


RANKS = {
    "row_number()": lambda window, rows, at: at + 1,
    "rank()": lambda window, rows, at: window.peers(rows, at)[0] + 1,
    "dense_rank()": lambda window, rows, at: len({tuple(row[key[0]] for key in window.order) for row in rows[:at + 1]}),
    "percent_rank()": lambda window, rows, at: window.peers(rows, at)[0] / max(len(rows) - 1, 1),
    "cume_dist()": lambda window, rows, at: window.peers(rows, at)[1] / len(rows),
    "ntile(7)": lambda window, rows, at: tile(at, len(rows), 7),
}


def random_window(rng):
    if rng.random() < 0.3:
        return Window(rng.choice([[], ["block"]]), rng.choice([[], [("block", False, True)], [("id", False, True)]]))
    keys = rng.sample(["id", "n", "x", "s", "day", "at", "block"], rng.choice([0, 1, 1, 1, 2]))
    partition = rng.choice([[], ["few"], ["many"], ["skewed"], ["few", "n"]])
    return Window(partition, [(key, rng.random() < 0.5, rng.random() < 0.5) for key in keys])


def random_frame(rng, window, size):
    unit = rng.choice(["ROWS", "RANGE"])
    key = window.order[0][0] if len(window.order) == 1 else None
    furthest = size if unit == "ROWS" or key == "id" else 2 if key == "at" else 30 if key in DISTANCES else 0
    distances = [min(rng.choice([1, 3, 40, rng.randrange(size)]), furthest) for _ in range(2)]
    amounts = sorted(rng.choice([0, 1, -1]) * distance for distance in distances)
    return Frame(unit, [None if rng.random() < 0.3 else amount for amount in amounts])


def random_shift(rng, window, size):
    name, column, skips = rng.choice(["lag", "lead"]), rng.choice(["n", "s"]), rng.random() < 0.3
    offset = rng.choice([0, 1, 1, 2, 4, rng.randrange(size)])
    default = rng.choice(["NULL", "id" if column == "n" else "few"])

    def expect(rows, at):
        further = (rows[:at][::-1] if name == "lag" else rows[at + 1:]) if offset else [rows[at]]
        found = values(further, column) if skips and offset else [row[column] for row in further]
        return found[max(offset, 1) - 1] if offset <= len(found) else rows[at].get(default)

    return f"{name}({column}, {offset}, {default}) {'IGNORE NULLS' if skips else ''} OVER {window.sql()}", expect


def random_call(rng, window, size, aggregates):
    """Its SQL, and its value for a place in a sorted partition."""
    kind = rng.random()
    if kind < 0.2:
        name = rng.choice(sorted(RANKS))
        return f"{name} OVER {window.sql()}", lambda rows, at: RANKS[name](window, rows, at)
    if kind < 0.35:
        return random_shift(rng, window, size)
    name = rng.choice(sorted(aggregates))
    frame = Frame("RANGE", [None, 0]) if kind < 0.45 else random_frame(rng, window, size)
    sql = f"{name} OVER {window.sql('' if kind < 0.45 else frame.sql(window))}"
    return sql, lambda rows, at: aggregates[name](frame.rows(window, rows, at))


def answers(rankfold, queries, ranks=1, memory="1G"):
    script = rankfold.write("queries.sql", ";\nSELECT 0 AS next;\n".join(queries))
    plugins = ["--load", rankfold.plugin("list_median"), "--load", rankfold.plugin("frames")]
    done = rankfold.run("run", script, "--format", "jsonl", "--memory", memory, *plugins, ranks=ranks, timeout=900)
    assert done.returncode == 0, done.stderr
    return done.stdout.split(END_MARK)


def same_everywhere(rankfold, queries, settings):
    """The lines of each query's result."""
    first = answers(rankfold, queries)
    for ranks, memory in settings:
        for query, wanted, got in zip(queries, first, answers(rankfold, queries, ranks, memory), strict=True):
            assert (got == wanted) is True, (query, ranks, memory)
    return [answer.splitlines() for answer in first]


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.full)


ALL_RANKS = [(ranks, "1G") for ranks in range(2, 9)]


@pytest.mark.parametrize(
    "seed, size, count, settings",
    [
        (1, 9, 20, [(7, "1G")]),
        (2, 300, 50, [(3, "1G")]),
        (3, 9000, 10, [(3, "16M")]),
        (4, 90_000, 2, [(3, "16M")]),
        slow(5, 200, 60, ALL_RANKS),
        slow(6, 20_000, 20, [(2, "16M"), (5, "1G")]),
        slow(7, 150_000, 5, [(1, "16M"), (2, "1G"), (8, "16M")]),
    ],
)
def test_random_calls(rankfold, seed, size, count, settings):
    rng = random.Random(seed)
    rows = make_rows(rng, size)
    write_rows(rankfold, rows)
    aggregates = FIXED_AGGREGATES | (GROWING_AGGREGATES if size <= 300 else {})
    drawn = []
    for _ in range(count):
        windows = [random_window(rng) for _ in range(rng.choice([1, 1, 2]))]
        drawn.append([(window, [random_call(rng, window, size, aggregates) for _ in range(3)]) for window in windows])
    items = [[sql for _, calls in windows for sql, _ in calls] for windows in drawn]
    lists = [", ".join(f"{sql} AS c{i}" for i, sql in enumerate(sqls)) for sqls in items]
    queries = [f"SELECT id, {calls} FROM 't.csv'" for calls in lists]
    for windows, lines in zip(drawn, same_everywhere(rankfold, queries, settings)):
        assert len(lines) == size
        column = 0
        for window, calls in windows:
            places = [(partition, at) for partition in window.partitions(rows) for at in range(len(partition))]
            for sql, expect in calls:
                for partition, at in rng.sample(places, min(size, 6 + 6000 // size)):
                    row = json.loads(lines[partition[at]["id"]])
                    assert (row["id"], row.get(f"c{column}")) == (partition[at]["id"], expect(partition, at)), sql
                column += 1


@pytest.mark.parametrize(
    "seed, size, count, settings",
    [
        (1, 400, 30, [(3, "1G")]),
        (2, 80_000, 2, [(2, "16M")]),
        slow(3, 300_000, 12, [(1, "16M"), (3, "1G")]),
    ],
)
def test_the_first_rows_of_each_partition(rankfold, seed, size, count, settings):
    rng = random.Random(seed)
    rows = make_rows(rng, size)
    write_rows(rankfold, rows)
    drawn = [(Window(["few"], [("id", True, False)]), "row_number()", 5)]  # each row ousts another
    for _ in range(count):
        drawn.append((random_window(rng), rng.choice(["row_number()", "rank()"]), rng.choice([1, 2, 30])))
    queries = [
        f"SELECT id, {name} OVER {window.sql()} AS r FROM 't.csv' QUALIFY r <= {most}" for window, name, most in drawn
    ]
    for (window, name, most), query, lines in zip(drawn, queries, same_everywhere(rankfold, queries, settings)):
        expected = []
        for partition in window.partitions(rows):
            rank = 0
            for at, row in enumerate(partition):
                ties = at > 0 and all(partition[at - 1][key] == row[key] for key, _, _ in window.order)
                rank = rank if ties and name == "rank()" else at + 1
                expected += [f'{{"id":{row["id"]},"r":{rank}}}'] * (rank <= most)
        assert (lines == sorted(expected, key=lambda line: json.loads(line)["id"])) is True, query


@pytest.mark.parametrize(
    "seed, size, settings", [(1, 600, [(4, "1G")]), (2, 36_000, [(2, "16M")]), slow(3, 200_000, ALL_RANKS[::3])]
)
def test_calls_that_look_a_few_rows_back(rankfold, seed, size, settings):
    """Beside a call that looks far back, the same calls take another way, which the other tests check."""
    rng = random.Random(seed)
    write_rows(rankfold, make_rows(rng, size))
    queries = []
    for partition in ["few", "skewed"]:
        for order in ["", "ORDER BY block", f"ORDER BY id % {size // 2}"]:
            back = rng.choice([1, 2, 9])
            frame = f"(w ROWS BETWEEN {back} PRECEDING AND {rng.randrange(2)} PRECEDING)"
            calls = f"lag(s, {rng.randrange(4)}, few) OVER w a, sum(x) OVER {frame} b, first(id) OVER {frame} c"
            rows = f"FROM 't.csv' WINDOW w AS (PARTITION BY {partition} {order})"
            queries += [f"SELECT id, {calls} {rows}", f"SELECT id, {calls} {rows} QUALIFY count(*) OVER w > 0"]
    results = same_everywhere(rankfold, queries, settings)
    assert (results[::2] == results[1::2]) is True


def test_rows_that_go_into_an_aggregate_need_no_order(rankfold):
    rng = random.Random(5)
    write_rows(rankfold, make_rows(rng, 70_000))
    exact = {name: FIXED_AGGREGATES[name] for name in ["sum(n)", "max(s)", "last_value(id)"]}
    calls = [random_call(rng, Window([key], [("n", True, True)]), 70_000, exact)[0] for key in ["many", "skewed"] * 2]
    query = "SELECT sum(id * ascii(reverse(string(c)))) AS t FROM (SELECT id, {} AS c FROM 't.csv' {})"
    queries = [query.format(call, limit) for call in calls for limit in ["", "LIMIT 100000"]]
    results = same_everywhere(rankfold, queries, [(3, "16M")])
    assert results[::2] == results[1::2]


@pytest.mark.full
@pytest.mark.parametrize("seed, ranks", [(1, 1), (2, 3)])
def test_random_calls_agree_with_duckdb(rankfold, duckdb, seed, ranks):  # noqa: F811
    """Ties are broken by `id`, which DuckDB needs for any call that goes by rows."""
    rng = random.Random(seed)
    write_rows(rankfold, make_rows(rng, 3000))
    names = ["count(*)", "sum(n)", "avg(n)", "min(x)", "max(s)", "median(n)", "var_pop(n)", "count(DISTINCT few)"]
    by_rows = ["first_value(s)", "last_value(s IGNORE NULLS)", "nth_value(s, 3)", "lag(n, 2, 0)"]
    by_rows += ["lead(s IGNORE NULLS)", "nth_value(n, 4 IGNORE NULLS)"]
    calls = []
    while len(calls) < 200:
        window, name = random_window(rng), rng.choice(names + by_rows + sorted(RANKS))
        frame = random_frame(rng, window, 3000)
        if frame.unit == "ROWS" or name in by_rows or name in ["row_number()", "ntile(7)"]:
            window.order.append(("id", False, True))
            frame.unit = "ROWS"
        has_frame = name not in RANKS and name[:3] not in ["lag", "lea"]
        has_limits_in_order = frame.unit == "ROWS" or not window.order or window.order[0][0] not in ["at", "n"]
        if has_limits_in_order:
            calls.append(f"{name} OVER {window.sql(frame.sql(window) if has_frame else '')}")
    for first in range(0, len(calls), 20):
        query = f"SELECT {', '.join(calls[first:first + 20])} FROM 't.csv' ORDER BY id"
        command = [duckdb, "-csv", "-noheader", "-nullvalue", "", "-separator", "\t", "-c", query.replace("`", '"')]
        peer = subprocess.run(command, cwd=rankfold.folder, capture_output=True, text=True, check=True).stdout
        for row, line in zip(rankfold.rows(query, ranks=ranks), peer.splitlines(), strict=True):
            for call, got, wanted in zip(calls[first:first + 20], row, line.split("\t"), strict=True):
                assert agree(got, wanted.strip('"')), (call, got, wanted)
