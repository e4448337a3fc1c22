"""JSON files against Python's reading of them, with the other features, and at the limits."""

import gzip
import json
import math
import random
import resource
import subprocess

import pytest

MAKERS = [
    lambda rng: rng.randrange(-10 ** rng.randrange(1, 19), 10 ** 18),
    lambda rng: rng.uniform(-1, 1) * 10.0 ** rng.randrange(-12, 12),
    lambda rng: "".join(rng.choices('ab "\\/\n\t{}[],:é東😀', k=rng.randrange(30))),
    lambda rng: rng.random() < 0.5,
    lambda rng: f"{rng.randrange(1900, 2100)}-0{rng.randrange(1, 10)}-{rng.randrange(10, 29)}",
    lambda rng: [rng.choice([None, rng.randrange(9)]) for _ in range(rng.randrange(4))],
    lambda rng: {"x": rng.randrange(9), "a key that is long": [{"y": str(rng.random())}]},
]
STYLES = {
    "lines": lambda rows: "".join(json.dumps(row, separators=",:", ensure_ascii=False) + "\n" for row in rows),
    "escaped": lambda rows: "\r\n".join(map(json.dumps, rows)),
    "array": json.dumps,
    "printed": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows),
}


def read(rankfold, sql, *options, **how):
    return [json.loads(line) for line in rankfold.sql(sql, "--format", "jsonl", *options, **how).splitlines()]


@pytest.mark.parametrize("style", STYLES)
def test_values_are_those_that_python_wrote(rankfold, style):
    rng = random.Random(style)
    rows = []
    for _ in range(3000):
        pairs = [(f"c{i}", make(rng) if rng.random() < 0.9 else None) for i, make in enumerate(MAKERS)]
        rows.append(dict(pairs if rng.random() < 0.8 else rng.sample(pairs, rng.randrange(len(pairs)))))
    text = STYLES[style](rows).encode()
    rankfold.write("t.json", text)
    rankfold.write("t.json.gz", gzip.compress(text, 1))
    expected = [{f"c{i}": row.get(f"c{i}") for i in range(len(MAKERS))} for row in rows]
    assert read(rankfold, "SELECT * FROM 't.json'", "-n", 3) == expected
    assert read(rankfold, "SELECT * FROM 't.json.gz'", "-n", 2) == expected
    assert read(rankfold, "SELECT * FROM read_json('-')", "-n", 1, stdin=text) == expected


def test_bad_lines_are_skipped_and_kept(rankfold):
    bad = [b'{"v":1', b'{"v":1,}', b'{"v":1.}', b'{"v":"\xff"}', b'{"v":"a', b'{"w":"\\x"}', b"[1]", b'{"v":1}{"v":1}',
           b'{"v":tru}', b'{"v" 1}', b'{"w":[1}}', b'{"w":"\t"}', b"}", b'{"v":+1}', b'{"w":1"a"}']
    rankfold.write("t.jsonl", b"".join(b'{"v":1}\n' * 700 + line + b"\n" for line in bad))
    table = "read_json('t.jsonl', on_error => 'skip', rejects => 'bad.txt')"
    assert rankfold.rows(f"SELECT count(*) FROM {table}", "-n", 3) == [[str(700 * len(bad))]]
    assert (rankfold.folder / "bad.txt").read_bytes().splitlines() == bad


def test_an_object_with_many_keys_is_a_map(rankfold):
    rankfold.write("t.jsonl", "".join(f'{{"m":{{"k{i}":{i if i else 0.5}}}}}\n' for i in range(20000)))
    sql = "SELECT typeof(max(m)), sum(m.k777), sum(m.k0) FROM 't.jsonl'"
    assert rankfold.rows(sql, "-n", 2) == [["map<string, double>", "777.0", "0.5"]]


def test_a_stream_names_a_key_that_a_star_would_lose(rankfold):
    text = '{"v":1}\n' * 200000 + '{"v":2,"w":3}\n'
    stream = "read_stream('-', format => 'json')"
    assert read(rankfold, f"SELECT v FROM {stream} WHERE v > 1", stdin=text) == [{"v": 2}]
    assert '-:200001: the key "w" is new' in rankfold.error(f"SELECT * FROM {stream} WHERE v > 1", stdin=text)


def test_a_checkpoint_of_named_columns_does_not_hide_a_late_field(rankfold):
    rankfold.write("t.jsonl", '{"v":1}\n' * 300000 + '{"v":1,"w":2}\n' + '{"v":1}\n' * 777777)
    options = ["--checkpoint", "saved"]
    assert rankfold.rows("SELECT DISTINCT v FROM 't.jsonl'", *options) == [["1"]]
    for _ in range(2):
        assert rankfold.rows("SELECT DISTINCT * FROM 't.jsonl'", *options) == [["1", ""], ["1", "2"]]


@pytest.mark.unsanitized
@pytest.mark.parametrize("make, message", [
    (lambda: '{"v":' + "[" * 5_000_000 + "\n", "nested more than 1000 deep"),
    (lambda: '{"v":"' + "x" * (65 << 20) + '"}\n', "longer than the limit of 64 MiB"),
    (lambda: '{"v":[' + "0," * 6_000_000 + "0]}\n", "take more than 128 MiB"),
    (lambda: "".join(f'{{"k{i}":1}}\n' for i in range(200_000)), "limit of 4096 different keys"),
    (lambda: '{"v":1}\n' * 400_000 + "{" + ",".join(f'"k{i}":1' for i in range(500_000)) + "}\n" + '{"v":1}\n' * 99_999,
     "limit of 4096 different keys"),
    (lambda: '{"v":"\\ud800"}\n', "half of a surrogate pair"),
], ids=["depth", "size", "items", "keys", "late keys", "surrogate"])
def test_limits_are_refused_in_little_memory(rankfold, make, message):
    rankfold.write("t.jsonl", make())
    done = subprocess.run(rankfold.command("sql", "-n", 1, "SELECT * FROM 't.jsonl'"), cwd=rankfold.folder,
                          env=rankfold.env, capture_output=True, text=True,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20)))
    assert done.returncode == 1 and message in done.stderr, done.stderr


def test_a_histogram_is_the_same_in_any_order_and_on_any_ranks(rankfold):
    rng = random.Random(1)
    values = [rng.gauss(rng.choice([0, 100]), 1) for _ in range(40000)]
    rankfold.write("a.csv", "v\n" + "".join(f"{value}\n" for value in values))
    rankfold.write("b.csv", "v\n" + "".join(f"{value}\n" for value in sorted(values)))
    a, b = (read(rankfold, f"SELECT histogram_numeric(v, 2) AS h FROM '{name}.csv'", "-n", ranks)[0]["h"]
            for name, ranks in (("a", 1), ("b", 3)))
    assert a == b
    for found, half in zip(a, ([v for v in values if v < 50], [v for v in values if v > 50]), strict=True):
        assert found["y"] == len(half) and found["x"] == pytest.approx(sum(half) / len(half), abs=0.01)


def test_erf(rankfold):
    rows = read(rankfold, "SELECT x, erf(x) AS a, erfc(x) AS b FROM VALUES (-2e0), (1e-9), (0.5e0), (9e0) AS t(x)")
    assert [(row["a"], row["b"]) for row in rows] == [(math.erf(row["x"]), math.erfc(row["x"])) for row in rows]


@pytest.mark.parametrize("sql, expected", [
    ("SELECT max(k) AS late, count(late) FROM t", ["1", "1"]),
    ("SELECT k AS late, count(late) FROM t GROUP BY k", ["1", "1"]),
    ("SELECT (SELECT count(*) FROM t WHERE late = 5) FROM VALUES (5) o(late)", ["1"]),
    ("SELECT count(*) FROM t NATURAL JOIN VALUES (5) o(late)", ["1"]),
    ("SELECT count(DISTINCT struct(*)) FROM t", ["2"]),
    ("SELECT count(*) FROM t PIVOT (count(1) FOR k IN (1))", ["2"]),
    ("SELECT sum(K) FROM t", ["9"]),
    ("SELECT count(*) FROM (SELECT * FROM t UNION SELECT 1, NULL, 2, 3)", ["3"]),
    ("SELECT sum(x) FROM t LATERAL VIEW inline(e) v AS x", ["4"]),
])
def test_a_late_key_counts_where_the_query_would_mean_something_without_it(rankfold, sql, expected):
    usual = '{"k":1,"e":null}\n' * 150001
    rankfold.write("t.jsonl", usual + '{"k":1,"e":[{"x":4}],"late":5,"K":9}\n' + usual * 2)
    for ranks in (1, 2):
        assert rankfold.rows(sql.replace("FROM t", "FROM 't.jsonl'"), "-n", ranks) == [expected]
