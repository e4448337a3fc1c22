"""Random WITH queries that use each other through joins, unions, groups and subqueries, compared with SQLite."""

import random
import sqlite3

import pytest

COLUMNS = "a", "b", "c"


def condition(draw, tables, owners):
    column, other = (f"{draw.choice(owners)}.{draw.choice(COLUMNS)}" for _ in range(2))
    inner = f"{draw.choice(COLUMNS)} FROM {draw.choice(tables)}"
    return draw.choice([
        f"{column} = {draw.randrange(4)}",
        f"{column} < {draw.randrange(1, 6)} AND {other} <> 1",
        f"({column} > 2 OR {other} IS NULL)",
        f"{column} + {other} > 2",
        f"{column} >= (SELECT min(a) FROM {draw.choice(tables)})",
        f"{column} IN (SELECT {inner})",
        f"{column} NOT IN (SELECT {inner} WHERE a > 3)",
        f"EXISTS (SELECT {inner} WHERE b = 2)",
        "1 = 1",
    ])


def query(draw, tables):
    x, y = draw.choice(tables), draw.choice(tables)
    p, q, r = draw.sample(COLUMNS, 3)
    one, two = condition(draw, tables, "x"), condition(draw, tables, "x")
    on, both = condition(draw, tables, "xy"), condition(draw, tables, "xy")
    join = f"{x} x {draw.choice(['JOIN', 'LEFT JOIN'])} {y} y ON x.{p} = y.{q} AND {on} WHERE {both}"
    return draw.choice([
        f"SELECT {p} AS a, {q} + 1 AS b, {p} AS c FROM {x} x WHERE {one}",
        f"SELECT {p} AS a, count(*) AS b, max({r}) AS c FROM {x} x WHERE {one} GROUP BY {p}",
        f"SELECT x.{r} AS a, y.{p} AS b, sum(y.{r}) AS c FROM {join} GROUP BY 1, 2",
        f"SELECT y.{r} AS a, x.{q} AS b, y.{p} AS c FROM {join} ORDER BY 1, 2, 3 LIMIT 30",
        f"SELECT a, b, c FROM {x} x WHERE {one} {draw.choice(['UNION', 'UNION ALL'])} "
        f"SELECT {p}, 1, {q} FROM {y} x WHERE {two}",
        f"SELECT DISTINCT {p} AS a, {q} AS b, (SELECT count(*) FROM {y}) AS c FROM {x}",
    ])


def statement(draw):
    tables, definitions = ["small", "large"], []
    for step in range(draw.randrange(1, 6)):
        definitions.append(f"w{step} AS ({query(draw, tables[-3:])})")
        tables.append(f"w{step}")
    kept = ", ".join(draw.sample(COLUMNS, draw.randrange(1, 4)))
    last = f"SELECT {kept} FROM ({query(draw, tables[-2:])}) x WHERE {condition(draw, tables, 'x')}"
    return f"WITH {', '.join(definitions)} {last}"


@pytest.mark.parametrize("ranks, count", [(1, 400), (3, 10), pytest.param(2, 300, marks=pytest.mark.full)])
def test_rows_are_sqlites(rankfold, ranks, count):
    draw = random.Random(ranks)
    peer = sqlite3.connect(":memory:")
    script = []
    for name, size in ("small", 6), ("large", 40):
        rows = [[draw.choice([None, *range(5)]) for _ in COLUMNS] for _ in range(size)]
        peer.execute(f"CREATE TABLE {name}(a, b, c)")
        peer.executemany(f"INSERT INTO {name} VALUES (?, ?, ?)", rows)
        lines = "".join(f"{i},{a},{b},{c}\n" for i, (a, b, c) in enumerate(rows))
        rankfold.write(f"{name}.csv", "id,a,b,c\n" + lines.replace("None", ""))
        script.append(f"CREATE TEMPORARY VIEW {name} AS SELECT a, b, c FROM '{name}.csv'")
    statements = [statement(draw) for _ in range(count)]
    script += [f"{sql}; SELECT 'end'" for sql in statements]
    path = rankfold.write("s.sql", ";\n".join(script))
    done = rankfold.run("run", "--no-header", "--null-value", "None", path, ranks=ranks)
    assert done.returncode == 0, done.stderr
    for sql, answer in zip(statements, done.stdout.split("end\n")[:-1], strict=True):
        assert sorted(answer.splitlines()) == sorted(",".join(map(str, row)) for row in peer.execute(sql)), sql
