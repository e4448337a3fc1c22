"""Reading Parquet: other writers' files, old and damaged ones, and tables of many files."""

import decimal
import json
import re
import resource
import zlib
from pathlib import Path

import pytest
from conftest import Rankfold
from limits import run_limited
from parquet_bytes import (BYTES, DOUBLE, FIXED, INT64, INT96, LIST, MAP, MAP_KEY_VALUE, OPTIONAL, REPEATED, UTF8,
                           ending, group, ints, leaf, levels, page, parquet_file, runs, texts, varint)

FILES = Path(__file__).parents[1] / "parquet"


def parsed(lines):
    return [json.loads(line, parse_float=decimal.Decimal) for line in lines.split("\n")[:-1]]


def read_back(rankfold, table, **how):
    return parsed(rankfold.sql(f"SELECT * FROM {table}", "--format", "jsonl", **how))


def rows_of(path):
    """What make_files.py wrote."""
    rows = parsed(path.with_name("rows.jsonl").read_text())
    for row in rows if path.name.startswith("polars") else []:
        del row["scores"]
    return rows


@pytest.mark.parametrize("path", sorted(FILES.glob("*.parquet")), ids=lambda path: path.stem)
def test_other_writers_files(rankfold, path):
    for simd in {}, {"RANKFOLD_SIMD": "plain"}:
        assert read_back(rankfold, f"'{path}'", env=simd) == rows_of(path)


def test_types(rankfold):
    described = dict(row[:2] for row in rankfold.rows(f"DESCRIBE '{FILES}/pyarrow-dictionary-v1-snappy.parquet'"))
    assert [described[name] for name in ["u64", "f32", "d38", "fixed", "ns", "clock", "points", "scores"]] == [
        "DECIMAL(20,0)", "DOUBLE", "DECIMAL(38,10)", "BINARY", "TIMESTAMP", "STRING",
        "ARRAY<STRUCT<x: BIGINT, tags: ARRAY<STRING>>>", "MAP<STRING, DOUBLE>"]


ONE_TWO = [page(2, ints(1, 2))]
TWO_LISTS = [page(3, levels(0, 1, 0) + levels(1, 1, 0) + ints(1, 2))]
SPLIT_LIST = [page(1, levels(0) + levels(1) + ints(1)), page(2, levels(1, 0) + levels(1, 0) + ints(2))]
OLD_KINDS = {
    "bare repeated": ([leaf("v", repetition=REPEATED)], [TWO_LISTS], [[1, 2], []]),
    "a row over two pages": ([leaf("v", repetition=REPEATED)], [SPLIT_LIST], [[1, 2], []]),
    "two-level list": ([group("v", converted=LIST), leaf("e", repetition=REPEATED)], [TWO_LISTS], [[1, 2], []]),
    "avro list": ([group("v", converted=LIST), group("array", 1, REPEATED), leaf("x")], [TWO_LISTS],
                  [[{"x": 1}, {"x": 2}], []]),
    "thrift list": ([group("v", converted=LIST), group("v_tuple", 1, REPEATED), leaf("x")], [TWO_LISTS],
                    [[{"x": 1}, {"x": 2}], []]),
    "hive list": ([group("v", converted=LIST), group("bag", 1, REPEATED), leaf("array_element")], [TWO_LISTS],
                  [[1, 2], []]),
    "list of lists": ([group("v", converted=LIST), group("array", 1, REPEATED, LIST), leaf("array", 1, REPEATED)],
                      [[page(4, levels(0, 2, 1, 0) + levels(2, 2, 2, 0) + ints(1, 2, 3))]], [[[1, 2], [3]], []]),
    "list of one repeated field": ([group("v", converted=LIST), group("e", 1, REPEATED), leaf("x", 1, REPEATED)],
                                   [[page(2, levels(0, 0) + levels(2, 1) + ints(1))]], [[{"x": [1]}], [{"x": []}]]),
    "hive map": ([group("v", converted=MAP), group("map", 2, REPEATED, MAP_KEY_VALUE), leaf("key"), leaf("value")],
                 [TWO_LISTS, TWO_LISTS], [{"1": 1, "2": 2}, {}]),
    "map without values": ([group("v", converted=MAP), group("map", 1, REPEATED), leaf("key")], [TWO_LISTS],
                           [[1, 2], []]),
    "bit-packed levels": ([group("v", 1, OPTIONAL), leaf("x", repetition=OPTIONAL)],
                          [[page(2, bytes([0b01_10_0000]) + ints(7), level_encoding=4)]], [{"x": None}, {"x": 7}]),
    "decimal in bytes": ([leaf("v", BYTES, converted=5, more={7: 1, 8: 50})],
                         [[page(2, texts(b"\xf6", b"\0" * 20 + b"\x0a"))]], [-1, 1]),
    "float16": ([leaf("v", FIXED, more={2: 2, 10: {15: {}}})], [[page(2, ints(-1.5, 65504, code="e"))]], [-1.5, 65504]),
    "uuid": ([leaf("v", FIXED, more={2: 16, 10: {14: {}}})], [[page(2, bytes(range(0xF0, 256)) * 2)]],
             ["f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff"] * 2),
}


@pytest.mark.parametrize("kind", OLD_KINDS)
def test_older_and_rarer_kinds(rankfold, kind):
    schema, chunks, expected = OLD_KINDS[kind]
    rankfold.write("000000_0", parquet_file(schema, chunks, 2))
    assert [row["v"] for row in read_back(rankfold, "'000000_0'")] == expected


def test_hadoop_lz4_blocks(rankfold):
    block = b"\x80" + ints(1, 2)  # eight literals
    framed = (8).to_bytes(4, "big") + len(block).to_bytes(4, "big") + block
    for stored in framed, block:
        rankfold.write("t.parquet", parquet_file([leaf("v")], [[page(2, stored, header={2: 8})]], 2, codec=5))
        assert rankfold.rows("SELECT * FROM 't.parquet'") == [["1"], ["2"]]


def one_column(pages, element=leaf("v"), rows=2, **how):
    return parquet_file([element], [pages], rows, **how)


MOST = 2**31 - 1
NANOS = one_column([page(2, ints(-1, 1500, code="q"))], leaf("v", INT64, more={10: {8: {1: False, 2: {3: {}}}}}))
REFUSED = {
    "empty": (b"", "cut off"),
    "cut off": (one_column(ONE_TWO)[:-1], "cut off"),
    "text": (b"a,b\n1,2\n3,4\n5,6\n", "not a Parquet file"),
    "long footer": (one_column(ONE_TWO)[:-8] + ints(MOST) + b"PAR1", "longer than the file"),
    "endless list": (b"PAR1" + ending(b"\x29\xfc" + varint(2**60)), "footer cannot be read"),
    "deep thrift": (b"PAR1" + ending(b"\x1c" * 100_000), "footer cannot be read"),
    "encrypted footer": (one_column(ONE_TWO)[:-4] + b"PARE", "encrypted"),
    "encrypted columns": (one_column(ONE_TWO, footer={8: {1: {}}}), "encrypted"),
    "checksum": (one_column([page(2, ints(1, 2), header={4: zlib.crc32(ints(1, 3))})]), "checksum is wrong"),
    "lzo": (one_column(ONE_TWO, codec=3), "LZO"),
    "new encoding": (one_column([page(2, b"", encoding=77)]), "encoding, number 77"),
    "misplaced encoding": (one_column([page(2, b"", encoding=7)]), "DELTA_BYTE_ARRAY"),
    "huge page": (one_column([page(2, b"x", header={2: MOST})], codec=1), "limit of 256 MiB"),
    "large page": (one_column([page(2, b"x", header={2: 250 << 20})], codec=6), "decompressed|memory"),
    "short page": (one_column([page(2, ints(1))]), "fewer values"),
    "too few rows": (one_column(ONE_TWO, rows=3), "not as many"),
    "too many rows": (one_column(ONE_TWO, rows=1), "not as many"),
    "huge group": (one_column(ONE_TWO, rows=2**40), "limit of 2,147,483,647 rows"),
    "no dictionary": (one_column([page(2, b"\x01\x04\x00", encoding=8)]), "do not fit its dictionary"),
    "huge deltas": (one_column([page(MOST, varint(2**30) + b"\x01" + varint(MOST) + bytes(9), 5)], rows=MOST), "limit"),
    "huge row of NULLs": (parquet_file([group("v", 1, REPEATED), leaf("x", repetition=OPTIONAL)],
                                       [[page(MOST, runs((1, 0), (MOST, 1)) + runs((MOST, 1)))]], 1),
                          "4,194,304|memory"),
    "wide row": (parquet_file([group("v", 50, REPEATED), *(leaf(f"x{i}", repetition=OPTIONAL) for i in range(50))],
                              [[page(4 << 20, runs((1, 0), (MOST, 1)) + runs((MOST, 1)))]] * 50, 1), "memory"),
    "deep row": (parquet_file([group("v", 1, REPEATED), *[group("g")] * 60, leaf("x", repetition=OPTIONAL)],
                              [[page(1 << 20, runs((1, 0), (MOST, 1)) + runs((MOST, 1)))]], 1), "memory"),
    "deep schema": (parquet_file([group("g")] * 5000 + [leaf("v")], [ONE_TWO], 2), "limit of 64"),
    "bad text": (one_column([page(2, texts(b"a\xc3", b"\xa9"))], leaf("v", BYTES, converted=UTF8)), "not UTF-8"),
    "nanoseconds": (NANOS, "nanoseconds => 'truncate'"),
    "int96": (one_column([page(2, ints(1, 0, 2440588) * 2)], leaf("v", INT96)), "nanoseconds"),
    "wide decimal": (one_column([page(2, texts(b"\x01" * 20, b""))], leaf("v", BYTES, 0, 5, {7: 0, 8: 50})), "range"),
    "far date": (one_column([page(2, ints(0, MOST))], leaf("v", converted=6)), "range of DATE"),
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("kind", REFUSED)
def test_a_bad_file_is_refused_in_little_memory(rankfold, kind):
    content, message = REFUSED[kind]
    rankfold.write("t.parquet", content)
    done = run_limited(rankfold, resource.RLIMIT_AS, 512 << 20, "SELECT * FROM 't.parquet'")
    assert (done.returncode, done.stdout) == (1, "") and re.search(f"(?s)t.parquet.*({message})", done.stderr)


@pytest.mark.parametrize("properties, is_julian", [
    ({"version": "2.4.8"}, True), ({"version": "3.5.1", "legacyDateTime": ""}, True), ({"version": "3.5.1"}, False),
])
def test_the_calendar_of_old_spark(rankfold, properties, is_julian):
    # The Julian days 1721424, 2268991, 2299160 and 2299161.
    days = [page(4, ints(-719164, -171597, -141428, -141427))]
    footer = {5: [{1: f"org.apache.spark.{key}", 2: value} for key, value in properties.items()]}
    rankfold.write("t.parquet", one_column(days, leaf("v", converted=6), 4, footer=footer))
    assert rankfold.sql("SELECT * FROM 't.parquet'").split()[1:] == (
        ["0001-01-01", "1500-02-28", "1582-10-04", "1582-10-15"] if is_julian else
        ["0000-12-30", "1500-03-09", "1582-10-14", "1582-10-15"])


def test_options(rankfold):
    rankfold.write("n.parquet", NANOS)
    assert rankfold.rows("SELECT unix_micros(v) FROM read_parquet('n.parquet', nanoseconds => 'truncate')") == [
        ["-1"], ["1"]]
    rankfold.write("b.parquet", one_column([page(2, texts("é".encode(), b""))], leaf("v", BYTES)))
    assert rankfold.rows("SELECT length(v) FROM parquet.`b.parquet`") == [["2"], ["0"]]
    for option in "binary_as_string => true", "schema => 'V STRING, other INT'":
        assert rankfold.rows(f"SELECT length(v) FROM read_parquet('b.parquet', {option})") == [["1"], ["0"]]
    assert "binary_as_string" in rankfold.error("SELECT * FROM read_parquet('b.parquet', header => true)")
    assert "a pipe" in rankfold.error("SELECT * FROM read_parquet('-')", stdin=NANOS)
    assert "stream" in rankfold.error("SELECT * FROM read_stream('b.parquet')")


def write(rankfold, path, query):
    (rankfold.folder / path).parent.mkdir(parents=True, exist_ok=True)
    rankfold.sql(query, "-n", "1", "--output", path)


def test_files_match_by_name_and_widen(rankfold):
    write(rankfold, "d/k=1/a.parquet", "SELECT 1 AS n, 1.5 AS d, DATE '2020-01-02' AS t, NULL AS z, "
          "array(named_struct('a', 1, 'b', array(2))) AS s")
    write(rankfold, "d/k=x%2Fy/b.parquet", "SELECT 'new' AS more, 100.25 AS D, 2.5e0 AS n, 'z' AS z, "
          "TIMESTAMP '2020-01-02 03:00:00' AS t, array(named_struct('c', 'x', 'a', 0.5), NULL) AS s")
    assert rankfold.rows("SELECT * FROM 'd'", ranks=2) == [
        ["1.0", "1.50", "2020-01-02 00:00:00", "", '[{"a":1.0,"b":[2],"c":null}]', "", "1"],
        ["2.5", "100.25", "2020-01-02 03:00:00", "z", '[{"a":0.5,"b":null,"c":"x"},null]', "new", "x/y"]]
    assert "a.parquet has no column more" in rankfold.error(
        "SELECT more FROM read_parquet('d', missing_columns => 'error')")
    assert rankfold.rows("SELECT * FROM read_parquet('d', schema => 's ARRAY<STRUCT<q: INT>>, k STRING')") == [
        ['[{"q":null}]', "1"], ['[{"q":null},null]', "x/y"]]
    write(rankfold, "d/k=3/c.parquet", "SELECT 9007199254740993 AS n, 'soon' AS t")
    assert re.search("c.parquet, column n: .*9007199254740993 exactly", rankfold.error("SELECT n FROM 'd'"))
    assert "c.parquet, column t: it is STRING in this file, and TIMESTAMP" in rankfold.error("SELECT t FROM 'd'")
    assert rankfold.rows("SELECT count(*), sum(d) FROM 'd'") == [["3", "101.75"]]


# Small row groups, with dictionaries that differ, plain pages, runs and NULLs.
EVENTS = """SELECT id, if(id % 11 = 0, NULL, concat('customer number ', (id * 7919) % 300 + id DIV 9000)) AS who,
    if(id BETWEEN 20000 AND 30000, concat('u', id), concat('u', id % 50)) AS mixed, (id % 13) * 1000000007 AS wide,
    date_add(DATE '2020-01-01', id DIV 1000) AS day, if(id = 777, double('NaN'), id / 8) AS x,
    CAST(id / 100 AS DECIMAL(9,2)) AS price, if(id < 30000, NULL, id % 2 = 0) AS flag, array(id, id % 3) AS pair
    FROM (SELECT explode(sequence(0, 59999)) AS id)"""


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    rankfold = Rankfold(tmp_path_factory.mktemp("events"))
    for first in range(0, 60000, 10000):
        write(rankfold, f"d/{first}.parquet", f"{EVENTS} WHERE id BETWEEN {first} AND {first + 9999}")
    rankfold.sql("SELECT * FROM 'd'", "-n", "5", "--output", "t.parquet")
    return rankfold


CONDITIONS = {
    "id = 31234": 1, "id NOT BETWEEN 5 AND 59990": 2, "25000 > id AND id >= 15000": 2, "id IN (3, 59999, NULL)": 2,
    "id < 0 OR who IS NULL AND id > 55000": 1, "day >= '2020-02-25'": 1, "day < TIMESTAMP '2020-01-02 01:00:00'": 1,
    "x > 7400": 2, "x < 3": 1, "price > 599.005": 1, "price <= 1e0": 1, "flag": 3, "NOT flag": 3, "flag IS NULL": 3,
    "who = 'nobody'": 0, "mixed > 'u5' AND pair[1] = 2": 5, "who LIKE '%1%' AND wide % 7 < 2 AND id % 5 = 0": 6,
    "nvl(who, 'none') = 'none'": 6, "wide <> 0 AND 1000000007 DIV wide = 1": 6, "CAST(id AS STRING) > '9'": 6,
}


@pytest.mark.parametrize("condition", CONDITIONS)
def test_conditions_skip_row_groups_and_lose_no_row(events, condition):
    query = f"SELECT count(*), sum(id), min(who), max(mixed), sum(pair[1]), count(flag) FROM {{}} WHERE {condition}"
    done = events.run("sql", "-n", "1", "--stats", query.format("'d'"))
    assert done.stdout == events.sql(query.format(f"({EVENTS})"))
    assert f"rows scanned: {CONDITIONS[condition] * 10000}\n" in done.stderr


@pytest.mark.parametrize("keys", ["who", "mixed", "wide, who", "id % 3, who", "ROLLUP (mixed, wide)", "who, flag"])
def test_grouping_on_codes(events, keys):
    query = f"SELECT count(*), sum(id), count(DISTINCT who) FROM {{}} WHERE id % 9 > 0 GROUP BY {keys} ORDER BY 1, 2, 3"
    assert events.sql(query.format("'t.parquet'"), "-n", "2") == events.sql(query.format(f"({EVENTS})"))


def test_two_scans_do_not_share_codes(events):
    both = "SELECT who AS k FROM 'd/0.parquet' UNION ALL SELECT mixed FROM 'd/0.parquet'"
    assert events.rows(f"SELECT count(*) FROM (SELECT k FROM ({both}) GROUP BY k)", "-n", "1") == events.rows(
        f"SELECT count(DISTINCT who) + 1 + 50 FROM ({EVENTS}) WHERE id < 10000")


def test_only_used_columns_are_read(events):
    def bytes_read(columns):
        stats = events.run("sql", "--stats", f"SELECT {columns} FROM 't.parquet'").stderr
        return int(re.search(r"^read .* (\d+)$", stats, re.MULTILINE)[1])

    assert bytes_read("count(*)") == 0 < bytes_read("max(day)") < (events.folder / "t.parquet").stat().st_size / 100


@pytest.mark.parametrize("ranks", [1, 3, 7])
def test_order_limits_and_places(events, ranks):
    options = ("-n", str(ranks))
    assert events.rows("SELECT id FROM 't.parquet' WHERE id % 7 = 0", *options) == [
        [str(id)] for id in range(0, 60000, 7)]
    assert events.rows("SELECT 1 DIV (id - 50000) FROM 't.parquet' LIMIT 2", *options) == [["0"], ["0"]]
    for query in "SELECT {} FROM 't.parquet' WHERE id % 2 = 1", "SELECT 1 FROM 't.parquet' WHERE id > 5 AND {} > 0":
        assert "t.parquet, row 40002: " in events.error(query.format("1 DIV (id - 40001)"), *options)


def test_statistics_that_cannot_be_trusted_are_not(rankfold):
    signed = {1: b"z", 2: "é".encode()}  # as older writers ordered text
    rankfold.write("s.parquet", one_column([page(2, texts(b"z", "é".encode()))], leaf("v", BYTES, 0, UTF8),
                                           statistics=signed))
    assert rankfold.rows("SELECT * FROM 's.parquet' WHERE v > 'z'") == [["é"]]
    without_nan = {5: ints(1, code="d"), 6: ints(1, code="d")}
    rankfold.write("n.parquet", one_column([page(2, ints(1, float("nan"), code="d"))], leaf("v", DOUBLE),
                                           statistics=without_nan))
    assert rankfold.rows("SELECT * FROM 'n.parquet' WHERE v > 2") == [["NaN"]]


def test_a_checkpoint_reads_only_new_and_changed_files(rankfold):
    def run(ranks):
        query = "SELECT sum(id), first(id), last(id) FROM 'd' WHERE id > 0"
        done = rankfold.run("sql", "-n", ranks, "--stats", "--checkpoint", "saved", query)
        return done.stdout.split()[1], int(re.search(r"rows scanned: (\d+)", done.stderr)[1])

    rankfold.write("d/_SUCCESS", "")
    rankfold.sql("SELECT * FROM (SELECT explode(sequence(1, 600000)) AS id)", "--output", "d/a.parquet")
    assert run(2) == ("180000300000,1,600000", 600000)
    assert run(3) == ("180000300000,1,600000", 0)
    rankfold.write("d/b.parquet", one_column(ONE_TWO, leaf("id")))
    assert run(1) == ("180000300003,1,2", 2)
    rankfold.write("d/b.parquet", one_column([page(2, ints(1, 3))], leaf("id")))
    assert run(2) == ("180000300004,1,3", 2)
