"""What replaces an old result or a table's rows, when, and under which names."""

import gzip
import json
import subprocess

import pytest
from processes import start, wait_until

PER_MINUTE = "SELECT sum(v) AS s FROM read_stream('-'{}) GROUP BY TUMBLE(t, INTERVAL '1' MINUTE)"
WITH_LATE_ROWS = PER_MINUTE.format(", late_rows => 'late.csv'")
OPEN_WINDOW = "t,v\n2020-01-01 00:00:10,1\n"


@pytest.mark.parametrize(
    "name", "o.npy o.H5 o.Orc o.parquet.gz o.xlsx o.nc o.csv.BZ2 o.npy.gz o.gz.gz o.tar.gz o.lz4".split()
)
def test_a_name_of_another_format_gets_no_text(rankfold, name):
    rankfold.write("job.json", json.dumps({"query": "SELECT 1", "output": {"path": name}}))
    rankfold.write("t.csv", "k,v\na,1\nb,2,3\nc,3\n")
    assert name in rankfold.error("SELECT 1", "--output", name)
    assert name in rankfold.error("SELECT 1", "--output", name, "--format", "csv")
    assert name in rankfold.error(f"INSERT OVERWRITE DIRECTORY '{name}/' SELECT 1")
    assert name in rankfold.error(f"SELECT * FROM read_csv('t.csv', on_error => 'skip', rejects => '{name}')")
    assert name in rankfold.error(PER_MINUTE.format(f", late_rows => '{name}'"), stdin=OPEN_WINDOW)
    assert "cannot write the format" in rankfold.run("run", "job.json").stderr
    assert not (rankfold.folder / name).exists()


def test_names_that_promise_nothing_else_are_written(rankfold):
    for name in ["out", "out.17", "run.h5.csv", "o.dat", "d.npy/o"]:
        path = rankfold.write(name, "old")
        rankfold.sql("SELECT 1 AS a", "--output", name)
        assert path.read_text() == "a\n1\n"
    assert "o.xml" in rankfold.error("SELECT 1", "--output", "o.xml")
    rankfold.sql("SELECT 1 AS a", "--output", "o.md", "--format", "tsv")
    rankfold.sql("SELECT 1 AS a", "--output", "o.TSV.GZIP")
    assert gzip.decompress((rankfold.folder / "o.TSV.GZIP").read_bytes()) == b"a\n1\n"


@pytest.mark.parametrize("reader", ["read_csv", "read_stream"])
@pytest.mark.parametrize("bad", ["", "b,2,3\n"])
def test_rejects_are_compressed_by_their_name(rankfold, reader, bad):
    rankfold.write("t.csv", f"k,v\na,1\n{bad}c,3\n")
    rankfold.sql(f"SELECT * FROM {reader}('t.csv', on_error => 'skip', rejects => 'bad.gz')")
    assert subprocess.check_output(["gzip", "-dc", rankfold.folder / "bad.gz"], text=True) == bad


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("query", [WITH_LATE_ROWS, "SELECT v FROM read_stream('-') WHERE v > 5"])
def test_a_stream_that_fails_before_its_first_row_leaves_the_old_files(rankfold, query, ranks):
    old = [rankfold.write(name, "precious\n") for name in ("out.csv", "late.csv")]
    assert "-:4" in rankfold.error(query, "-o", "out.csv", "-n", ranks, stdin=OPEN_WINDOW + OPEN_WINDOW[4:] + "a,b,c\n")
    assert [path.read_text() for path in old] == ["precious\n"] * 2


def test_a_stream_that_fails_before_it_rejects_a_row_leaves_the_old_rejects(rankfold):
    old = rankfold.write("bad.csv", "precious\n")
    query = "SELECT 1 / v FROM read_stream('-', on_error => 'skip', rejects => 'bad.csv')"
    assert "zero" in rankfold.error(query, stdin="v\n1\n0\n")
    assert old.read_text() == "precious\n"


def test_a_stream_that_ends_well_without_rows_replaces_the_old_files(rankfold):
    old = [rankfold.write(name, "stale\n") for name in ("out.csv", "late.csv")]
    rankfold.sql(WITH_LATE_ROWS + " HAVING s > 5", "-o", "out.csv", stdin=OPEN_WINDOW)
    assert [path.read_text() for path in old] == ["s\n", "t,v\n"]


def loads(rankfold):
    return len(list((rankfold.folder / ".home/loaded-data").iterdir()))


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("change", ["LOAD DATA INPATH 'new' OVERWRITE INTO TABLE t", "DROP TABLE t"])
def test_a_running_query_keeps_the_rows_that_it_began_with(rankfold, change, ranks):
    rankfold.write("old", "1\n" * 10)
    rankfold.write("new", "100\n")
    rankfold.sql("CREATE TABLE t(v INT); CREATE TABLE other(v INT); LOAD DATA INPATH 'old' INTO TABLE t")
    subprocess.run(["mkfifo", rankfold.folder / "pipe"], check=True)
    parts = "SELECT v FROM t UNION ALL SELECT v FROM 'pipe' UNION ALL SELECT v FROM t"
    query = start(rankfold, "sql", f"SELECT sum(v) FROM ({parts})", "--no-header", ranks=ranks)
    try:
        # This returns once the query has come to the pipe, between its two uses of the table.
        with open(rankfold.folder / "pipe", "w") as pipe:
            rankfold.sql(change)
            pipe.write("v\n1000\n")
        assert query.communicate(timeout=60) == ("1020\n", "")
    finally:
        query.kill()
    rankfold.sql("DROP TABLE other")
    assert loads(rankfold) == change.startswith("LOAD")


def test_queries_among_overwrites_see_one_load_each(rankfold):
    for value in (1, 2):
        for part in range(5):
            rankfold.write(f"{value}/{part}", f"{value}\n" * 100)
    both = "LOAD DATA INPATH '1' OVERWRITE INTO TABLE t; LOAD DATA INPATH '2' OVERWRITE INTO TABLE t;"
    rankfold.sql("CREATE TABLE t(v INT);" + both)
    writer = start(rankfold, "sql", both * 1000)
    seen = set()
    try:
        query = "SELECT sum(v) FROM (SELECT v FROM t UNION ALL SELECT v FROM t);"
        wait_until(lambda: seen.update(rankfold.sql(query * 200, "--no-header").split()) or len(seen) > 1)
    finally:
        writer.kill()
        writer.communicate()
    assert seen == {"1000", "2000"}


def test_a_home_without_the_readers_file_opens(rankfold):
    rankfold.write("rows", "1\n2\n")
    rankfold.sql("CREATE TABLE t(v INT); LOAD DATA INPATH 'rows' INTO TABLE t")
    (rankfold.folder / ".home/readers.lock").unlink()
    assert rankfold.rows("SELECT sum(v) FROM t") == [["3"]]
