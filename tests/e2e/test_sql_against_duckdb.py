"""Seeded random queries with aggregates, joins, subqueries and frames, answered by Rankfold and by DuckDB.

The queries keep to what the two dialects agree on: no empty strings, no division by zero, and no
grand total of a ROLLUP over no rows, which DuckDB gives and Spark does not.
"""

import csv
import io
import math
import random
import shutil
import subprocess
from pathlib import Path

import join_queries
import pytest

pytestmark = pytest.mark.full

QUERIES_PER_SEED = 150
END_MARK = "SELECT '=' AS end_mark"
WORDS = ["ant", "Bee", "cat", "dog", "Émile", "fox, red", "广州"]


@pytest.fixture(scope="module")
def duckdb():
    environment = Path.home() / ".cache/rankfold-race/env"
    found = shutil.which("duckdb") or shutil.which("duckdb", path=environment / "bin")
    if found:
        return found
    if not shutil.which("micromamba"):
        pytest.skip("needs duckdb, or micromamba to install it")
    environment = environment.with_name("duckdb")
    if not environment.exists():
        install = ["micromamba", "create", "-qy", "-p", environment, "-c", "conda-forge", "duckdb-cli"]
        subprocess.run(install, check=True)
    return environment / "bin/duckdb"


def csv_text(header, rows):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([header, *rows])
    return out.getvalue()


def tables(rng):
    def sometimes(value):
        return None if rng.random() < 0.1 else value

    rows = [
        [
            row,
            sometimes(rng.randint(-3, 3)),
            sometimes(rng.randint(-500, 500)),
            sometimes(rng.randint(-4000, 4000) / 8),
            sometimes(rng.choice(WORDS)),
            sometimes(f"{rng.randint(2019, 2021)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"),
        ]
        for row in range(3000)
    ]
    names = [[sometimes(rng.randint(-2, 4)), rng.choice(WORDS), rng.randint(0, 9)] for _ in range(8)]
    return {"t.csv": csv_text("id a b x s d".split(), rows), "n.csv": csv_text("key label weight".split(), names)}


class Generator:
    """Each <kind> in a form is filled in turn; at depth 0 only the forms without one are used."""

    FORMS = {
        "int": ["a", "b", "id", "3", "-2", "year(d)", "month(d)", "length(s)", "(<int> + <int>)", "(<int> - <int>)",
                "(<int> * a)", "(<int> % 7)", "abs(<int>)", "coalesce(<int>, <int>)", "nullif(<int>, <int>)",
                "greatest(<int>, <int>)", "CASE WHEN <bool> THEN <int> ELSE <int> END", "CASE a WHEN 1 THEN <int> END"],
        "real": ["x", "(<real> + <int>)", "(<real> * 0.5)", "(<int> / 4)", "abs(<real>)", "(<real> - <real>)",
                 "if(<bool>, <real>, <int>)", "CAST(<int> AS DOUBLE)", "CASE WHEN a <> 0 THEN <real> / a END"],
        "text": ["s", "'cat'", "upper(<text>)", "lower(<text>)", "(<text> || <text>)", "substring(<text>, 1, 2)",
                 "coalesce(<text>, 'none')", "CAST(<int> AS STRING)"],
        "bool": ["a > 0", "s IS NULL", "d >= DATE '2020-06-01'", "<int> < <int>", "<int> = <int>", "<real> >= <int>",
                 "<text> > <text>", "<text> LIKE '%a%'", "<int> IN (1, 2, NULL)", "<int> NOT IN (0, a)",
                 "<int> BETWEEN -2 AND <int>", "(<bool> AND <bool>)", "(<bool> OR <bool>)", "(NOT (<bool>))",
                 "(<int> IS DISTINCT FROM <int>)", "a IN (SELECT key FROM 'n.csv' WHERE weight > 3)",
                 "<real> > (SELECT min(weight) FROM 'n.csv')"],
    }  # fmt: skip
    AGGREGATES = [
        "count(*)", "count(<text>)", "count(DISTINCT <int>)", "count(DISTINCT <text>)", "sum(<int>)", "sum(<real>)",
        "sum(DISTINCT <int>)", "avg(<int>)", "avg(<real>)", "min(<int>)", "max(<real>)", "min(<text>)", "max(d)",
        "median(<real>)", "var_pop(<real>)", "stddev_samp(<int>)", "covar_pop(<real>, <int>)", "bool_and(<bool>)",
        "bool_or(<bool>)", "bit_xor(<int>)", "max_by(id, id * 7919 % 3001)",
        "percentile_cont(0.25) WITHIN GROUP (ORDER BY <real> DESC)",
    ]  # fmt: skip
    SOURCES = [
        "'t.csv'",
        "(SELECT * FROM 't.csv' WHERE id < 20 OR <bool>)",
        "(SELECT * FROM 't.csv' ORDER BY b DESC NULLS LAST, id LIMIT 700 OFFSET 5)",
        "(SELECT id, <int> % 4 AS a, b, x, <text> AS s, d FROM 't.csv')",
        "(SELECT * FROM 't.csv' UNION ALL SELECT id, a, a, b, s, d FROM 't.csv' WHERE <bool>)",
        "(SELECT min(id) AS id, a, count(*) AS b, max(x) AS x, s, min(d) AS d FROM 't.csv' GROUP BY a, s)",
        "(SELECT id, a, weight AS b, x, label AS s, d FROM 't.csv' JOIN 'n.csv' ON a = key)",
        "(SELECT id, a, weight AS b, x, label AS s, d FROM 't.csv' LEFT JOIN 'n.csv' ON a = key AND x > weight)",
    ]

    def __init__(self, rng):
        self.rng = rng

    def fill(self, form, depth=2):
        for kind, forms in self.FORMS.items():
            while f"<{kind}>" in form:
                usable = [each for each in forms if depth or not any(f"<{other}>" in each for other in self.FORMS)]
                form = form.replace(f"<{kind}>", self.fill(self.rng.choice(usable), max(depth - 1, 0)), 1)
        return form

    def aggregate(self):
        return self.fill(self.rng.choice(self.AGGREGATES) + self.rng.choice(["", "", " FILTER (WHERE <bool>)"]))

    def query(self):
        rng = self.rng
        key_forms = rng.sample(["a", "s", "year(d)", "(b + <int>) % 3", "(b > <int>)"], rng.randint(0, 3))
        keys = [self.fill(form, 1) for form in key_forms]
        grouping = rng.choice(["{}", "{}", "ALL", "ROLLUP({})", "CUBE({})"]).format(", ".join(keys))
        items = keys + [self.aggregate() for _ in range(rng.randint(1, 4))]
        has_totals = keys and grouping.startswith(("ROLLUP", "CUBE"))
        if has_totals:
            items.insert(len(keys), f"grouping_id({', '.join(keys)})")
        text = f"SELECT {', '.join(f'{item} AS c{i}' for i, item in enumerate(items))}"
        text += self.fill(f" FROM {rng.choice(self.SOURCES)} WHERE {rng.choice(['true', '<bool>'])}")
        if keys:
            text += f" GROUP BY {grouping}" + (" HAVING count(*) > 2" if has_totals or rng.random() < 0.5 else "")
            directions = ["ASC NULLS FIRST", "ASC NULLS LAST", "DESC NULLS FIRST", "DESC NULLS LAST"]
            order = [f"{i + 1} {rng.choice(directions)}" for i in range(len(keys))]
            order += [f"{len(keys) + 1}"] if has_totals else []
            text += f" ORDER BY {', '.join(order)}" + rng.choice(["", " LIMIT 7"])
        return text


def results(output):
    parts = output.split("end_mark\n=\n")[:-1]
    return [[row or [""] for row in csv.reader(io.StringIO(part))][1:] for part in parts]


def agree(got, wanted):
    try:
        return got == wanted or math.isclose(float(got), float(wanted), rel_tol=1e-9, abs_tol=1e-7)
    except ValueError:
        return False


@pytest.mark.parametrize("seed, ranks", [(1, 1), (2, 1), (3, 2), (4, 3)])
def test_random_queries_agree(rankfold, duckdb, seed, ranks):
    rng = random.Random(seed)
    for name, text in tables(rng).items():
        rankfold.write(name, text)
    generator = Generator(rng)
    queries = [generator.query() for _ in range(QUERIES_PER_SEED)]
    script = rankfold.write("queries.sql", "".join(f"{query};\n{END_MARK};\n" for query in queries))
    peer = subprocess.run(
        [duckdb, "-bail", "-csv", "-nullvalue", "", "-cmd", "SET threads = 1", "-f", script],
        cwd=rankfold.folder,
        capture_output=True,
        text=True,
    )
    done = rankfold.run("run", script, ranks=ranks)
    assert (peer.returncode, done.returncode) == (0, 0), peer.stderr + done.stderr
    for query, got, wanted in zip(queries, results(done.stdout), results(peer.stdout), strict=True):
        assert len(got) == len(wanted), query
        for row, wanted_row in zip(got, wanted):
            assert all(agree(a, b) for a, b in zip(row, wanted_row, strict=True)), (query, row, wanted_row)


@pytest.mark.parametrize(
    "seed, sizes, values, keyed, count, options",
    [
        (1, (3, 7, 12, 20), 5, False, 300, ["-n", 1]),
        (2, (5, 40, 60, 90), 20, False, 150, ["-n", 3, "--join", "shuffle"]),
        (3, (30, 2000, 20000, 40000), 30000, True, 60, ["-n", 2]),
    ],
)
def test_random_joins_agree(rankfold, duckdb, seed, sizes, values, keyed, count, options):
    rng = random.Random(seed)
    rows = join_queries.tables(rng, sizes, values)
    draw = join_queries.JoinQueries(rng, rows, full_dialect=True, keyed=keyed)
    queries = [draw.query() for _ in range(count)]
    setup = join_queries.declare(rankfold, rows)
    script = rankfold.write("queries.sql", setup + "".join(f"{query};\n{END_MARK};\n" for query in queries))
    # DuckDB goes on past the few subqueries that it refuses, which then give not even a header.
    peer = subprocess.run(
        [duckdb, "-csv", "-nullvalue", "", "-cmd", "SET threads = 1"],
        input=script.read_text().replace("VIEW", "TABLE"),
        cwd=rankfold.folder,
        capture_output=True,
        text=True,
    )
    done = rankfold.run("run", script, *options, timeout=600)
    assert done.returncode == 0, done.stderr
    answered = [bool(part) for part in peer.stdout.split("end_mark\n=\n")[:-1]]
    assert sum(answered) > 0.7 * count, peer.stderr
    for query, has_answer, got, wanted in zip(
        queries, answered, results(done.stdout), results(peer.stdout), strict=True
    ):
        assert not has_answer or sorted(got) == sorted(wanted), query
