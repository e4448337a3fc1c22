"""The Python package, as the build folder has it."""

import datetime
import decimal
import doctest
import html.parser
import os
import re
import signal
import subprocess
import sys
import tracemalloc
from subprocess import PIPE

import numpy as np
import pandas as pd
import pytest
from conftest import BUILD, MPIRUN, open_mpi_only
from processes import processes_of, stalled_ranks, wait_until
from test_plugins import SCALAR

# Python cannot load a library built with ASan.
pytestmark = pytest.mark.unsanitized


@pytest.fixture
def rf(rankfold, monkeypatch):
    monkeypatch.syspath_prepend(BUILD / "python")
    monkeypatch.chdir(rankfold.folder)
    monkeypatch.setenv("RANKFOLD_HOME", rankfold.env["RANKFOLD_HOME"])
    return __import__("rankfold")


def python(rankfold, script, ranks=1):
    command = [*([*MPIRUN, "-n", str(ranks)] if ranks > 1 else []), sys.executable]
    command += ["-m", "mpi4py"] * (ranks > 1) + [rankfold.write("job.py", script)]
    env = rankfold.env | {"PYTHONPATH": str(BUILD / "python")}
    return subprocess.Popen(command, cwd=rankfold.folder, env=env, stdin=PIPE, stdout=PIPE, text=True)


def column(rf, values):
    """As the engine has it: its type and its values."""
    rows = list(rf.sql("SELECT typeof(x), x FROM t", t={"x": values}))
    return rows[0][0].lower(), [row[1] for row in rows]


def test_files_arrays_and_a_plugin_meet_in_one_query(rf, rankfold):
    examples = rankfold.root / "jobs/examples"
    result = rf.sql(
        """SELECT title, year_on_year(sales, saleDate, :first, :last) AS growth
           FROM read_csv(:files, schema => 'sales DOUBLE') JOIN states USING (state) GROUP BY title""",
        load=rankfold.root / "udaf/examples/year_on_year.c",
        params={"first": datetime.date(2015, 1, 1)}, last="2015-12-31", files=examples / "data/sales-*.csv",
        states={"state": np.array(["CA"]), "title": ["California"]},
    )
    sales = pd.concat(map(pd.read_csv, examples.glob("data/*.csv"))).query("state == 'CA'")
    earlier, later = sales.groupby(sales.saleDate.str[:4]).sales.sum()
    assert list(result) == [("California", pytest.approx(100 * (later - earlier) / earlier))]


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_large_result_comes_whole_and_in_order(rf, ranks):
    dice = np.random.default_rng(1)
    k, v = dice.integers(-9, 9, 300_001), dice.normal(size=300_001)
    query = "SELECT k, v, CAST(k AS STRING) || 'é' AS s, nullif(k, 3) AS n FROM t WHERE k <> 0"
    got, kept = rf.sql(query, t={"k": k, "v": v}, ranks=ranks).to_numpy(), k != 0
    assert np.array_equal(got["k"], k[kept]) and np.array_equal(got["v"], v[kept])
    assert got["s"].tolist() == [f"{key}é" for key in k[kept].tolist()]
    assert np.array_equal(got["n"].mask, k[kept] == 3)


def test_a_large_table_gets_every_core_and_is_not_copied(rf, rankfold):
    rankfold.write("f.c", SCALAR.replace(".compute =", ".flags = RF_NONDETERMINISTIC, .compute =")
                   % ("#include <unistd.h>", "static int id; result->bigint = id = id ? id : getpid()"))
    x = np.zeros(40_000_000)
    tracemalloc.start()
    frame = pd.DataFrame({"x": x}, copy=False)
    query = "SELECT count(x), min(id) < max(id) FROM (SELECT x, f() AS id FROM t)"
    [(rows, is_shared)] = rf.sql(query, t=frame, load="f.c")
    assert tracemalloc.get_traced_memory()[1] < 1_000_000
    tracemalloc.stop()
    assert rows == len(x) and is_shared == (len(os.sched_getaffinity(0)) > 1)


def test_a_fold_without_buffers_is_saved_and_restored(rf):
    query = "SELECT k, count(DISTINCT k) FROM input GROUP BY k"
    saved, restored = (rf.connect().fold(query, {"k": "BIGINT"}) for _ in range(2))
    saved.update({"k": [7, None, 7]})
    saved.save("saved")
    restored.restore("saved")
    assert list(restored.evaluate()) == [(None, 0), (7, 1)]


def test_numpy_columns_of_every_kind(rf):
    grid, day = np.arange(6).reshape(3, 2), datetime.date(2020, 2, 29)
    packed = np.array([(1, 2.5), (3, 4.5)], [("a", "i1"), ("b", "f8")])
    for values, expected in [
        *((np.array([0, 127], code), ("bigint", [0, 127])) for code in "i1 i2 i4 i8 u1 u2 u4 u8 >i4".split()),
        *((np.array([0.5, np.inf], code), ("double", [0.5, np.inf])) for code in "f2 f4 f8 >f8".split()),
        (grid[::-1, 1], ("bigint", [5, 3, 1])),
        (np.broadcast_to(7, 3), ("bigint", [7, 7, 7])),
        (packed["b"], ("double", [2.5, 4.5])),
        (np.ma.masked_equal(grid, 2)[:, 0], ("bigint", [0, None, 4])),
        (np.array([True, False]), ("boolean", [True, False])),
        (np.array(["", "né ", "a\0b"]), ("string", ["", "né ", "a\0b"])),
        (np.array([b"Cu", b"O "]), ("string", ["Cu", "O "])),
        (np.array([day, "NaT"], "M8[D]"), ("date", [day, None])),
        (np.array([day, "NaT"], "M8[ns]"), ("timestamp", [datetime.datetime(2020, 2, 29), None])),
        (np.array([90], "m8[s]"), ("interval day to second", [datetime.timedelta(seconds=90)])),
        ([None, 2**62 + 1], ("bigint", [None, 2**62 + 1])),
        ([1, 2.5, None], ("double", [1, 2.5, None])),
        (["", "né ", "b", ""], ("string", ["", "né ", "b", ""])),
        ([b"\xff", None], ("binary", [b"\xff", None])),
        ([day, None], ("date", [day, None])),
        ([decimal.Decimal("-1.25"), 3], ("decimal(19,2)", [decimal.Decimal("-1.25"), 3])),
        ([None, None], ("string", [None, None])),
    ]:
        assert column(rf, values) == expected
    assert list(rf.sql("SELECT * FROM t", t=packed)) == [(1, 2.5), (3, 4.5)]
    assert list(rf.sql("SELECT count(*), sum(`a``, b`) FROM t", t={"a`, b": np.zeros(0)})) == [(0, None)]


def test_a_data_frame_comes_back_as_it_went(rf):
    frame = pd.DataFrame({
        "whole": [1, 2, 3],
        "gaps": pd.array([2**62 + 1, None, 3], "Int64"),
        "real": [0.1, np.nan, 1e300],
        "flag": pd.array([True, None, False], "boolean"),
        "text": ["a", None, "ß"],
        "time": np.array(["2020-01-01T10:00:00.000001", "NaT", "1969-12-31"], "M8[us]"),
        "wait": np.array([5, "NaT", -1], "m8[us]"),
    })
    pd.testing.assert_frame_equal(rf.sql("SELECT * FROM t", t=frame).to_pandas(), frame)
    assert list(rf.sql("SELECT count(real), count(gaps), count(text) FROM t", t=frame)) == [(2, 2, 2)]
    assert list(rf.sql("SELECT whole, real FROM t", t=frame.set_index("whole").iloc[::2])) == [(1, 0.1), (3, 1e300)]
    assert column(rf, pd.Categorical(["b", None, "a"])) == ("string", ["b", None, "a"])
    assert column(rf, pd.Categorical([5, None])) == ("bigint", [5, None])
    assert column(rf, pd.Series(["x", None], dtype="string")) == ("string", ["x", None])
    zoned = pd.Series(pd.to_datetime(["2020-06-01 12:00"])).dt.tz_localize("Europe/Paris")
    assert column(rf, zoned) == ("timestamp", [datetime.datetime(2020, 6, 1, 10)])


def test_results_of_every_type_also_as_an_arrow_table(rf):
    result = rf.sql("""SELECT CAST('-12345678901234567890123456789012345.678' AS DECIMAL(38,3)) AS a, NULL AS a,
        array(map('k', array(1, NULL)), NULL) AS nested, named_struct('day', DATE '0001-01-01', 's', NULL) AS s,
        DATE '9999-12-31' AS far, INTERVAL 14 MONTHS AS months""")
    row = (decimal.Decimal("-12345678901234567890123456789012345.678"), None, [{"k": [1, None]}, None],
           {"day": datetime.date(1, 1, 1), "s": None}, datetime.date(9999, 12, 31), np.timedelta64(14, "M"))
    assert list(result) == [row]
    assert list(result.to_numpy()) == ["a", "a_1", "nested", "s", "far", "months"]
    frame = result.to_pandas()
    assert list(frame.columns) == result.columns and frame.far[0].year == 9999 and frame.months[0] == 14
    for _ in range(2):
        assert list(rf.sql("SELECT nested, s, far, months FROM t", t=result)) == [row[2:]]
    assert rf.sql("SELECT 1 AS x WHERE false").to_pandas().dtypes.to_dict() == {"x": "int64"}
    assert rf.sql("CREATE TEMPORARY VIEW v AS SELECT 1").to_numpy() == {}


@pytest.mark.parametrize("table, kind, message", [
    ({"a": [1], "b": [1, 2]}, ValueError, "of one length"),
    ({"a": np.zeros((2, 2))}, ValueError, "the column a of t: it has the shape (2, 2)"),
    ({"a": [1, "x"]}, TypeError, "it holds int and str"),
    ({"a": np.array([1j])}, TypeError, "no type for complex128"),
    ({"a": np.array([1], "M8[ns]")}, ValueError, "microseconds"),
    ({"a": [pd.Timestamp(1)]}, ValueError, "microseconds"),
    ({"a": [2**64]}, ValueError, "the column a of t"),
    ([1, 2], TypeError, "neither a table nor a parameter"),
    ("a\0b", ValueError, "NUL"),
])
def test_what_would_be_misread_is_refused(rf, table, kind, message):
    with pytest.raises(kind, match=re.escape(message)):
        rf.sql("SELECT * FROM t", t=table)


def test_parameters_and_shown_text_stay_values(rf):
    text = "'); DROP TABLE t; -- ${x} \\' <script>&amp;"
    result = rf.sql("SELECT :text AS `<b>` FROM range(30) WHERE id >= :least AND :keep", text=text, least=5, keep=True)
    assert list(result) == [(text,)] * 25
    times = {"at": datetime.datetime(2020, 1, 2), "wait": datetime.timedelta(hours=1)}
    assert list(rf.sql("SELECT TIMESTAMP :at - INTERVAL :wait", **times)) == [(datetime.datetime(2020, 1, 1, 23),)]
    page, tags, texts = html.parser.HTMLParser(), set(), []
    page.handle_starttag, page.handle_data = lambda tag, _: tags.add(tag), texts.append
    page.feed(result._repr_html_())
    assert tags == {"table", "thead", "tbody", "tr", "th", "td", "p"}
    assert texts == ["<b>", *[text] * 20, "20 of 25 rows"]


@pytest.mark.parametrize("ranks", [None, 2])
def test_errors_are_exceptions_and_notices_are_warnings(rf, rankfold, ranks, capfd):
    rankfold.write("t.csv", "a,b\n1,2\n3,4,5\n")
    with pytest.raises(rf.Error) as raised:
        rf.sql("SELECT medain(x) FROM t", t={"x": [1]}, ranks=ranks)
    assert (raised.value.message, raised.value.hint) == ("unknown function medain", "did you mean median?")
    assert str(raised.value).endswith("^~~~~~~~~\nhint: did you mean median?")
    with pytest.warns(rf.Notice, match="skipped 1") as caught:
        assert list(rf.sql("SELECT * FROM read_csv('t.csv', on_error => 'skip')", ranks=ranks)) == [(1, 2)]
    assert [warning.filename for warning in caught] == [__file__]
    assert capfd.readouterr() == ("", "")


def test_a_plugins_crash_is_an_exception_however_it_was_loaded(rf, rankfold):
    rankfold.write("f.c", SCALAR % ("", "*(volatile int *)0 = 1"))
    rankfold.write("early.c", SCALAR % ("__attribute__((constructor)) static void early(void) { abort(); }", ""))
    rankfold.write("typo.c", SCALAR % ("", "undeclared"))
    rf.sql("CREATE FUNCTION stored AS 'f' USING JAR 'f.c'")
    for run, message in [
        (lambda: rf.sql("SELECT f()", load="f.c"), "f crashed in compute: segmentation fault"),
        (lambda: rf.sql("SELECT stored() FROM range(9)", ranks=2), "stored crashed in compute"),
        (lambda: rf.sql("SELECT stored()"), "stored crashed in compute"),
        (lambda: rf.connect().sql("SELECT f()", load="f.c"), "f crashed in compute"),
        (lambda: rf.sql("SELECT 1", load=["early.c"]), "early.c crashed in loading"),
        (lambda: rf.sql("SELECT 1", load="typo.c"), r"does not compile\n(.|\n)*undeclared"),
    ]:
        with pytest.raises(rf.Error, match=message):
            run()
    assert list(rf.sql("SELECT 1")) == [(1,)]


INTERRUPTED = """
import numpy, os, rankfold, signal, sys, threading
t = dict(x=numpy.arange(200_000))
threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
stalled = "SELECT stall(x) FROM t", dict(load=%r, ranks=2)
for query, how in [("SELECT sum(hash(a.x, b.x)) FROM t a, t b", {}), stalled, stalled]:
    try:
        rankfold.sql(query, t=t, **how)
    except KeyboardInterrupt:
        print(*rankfold.sql("SELECT 42"), flush=True)
        sys.stdin.readline()
"""


def test_ctrl_c_cancels_and_no_process_outlives_python(rankfold):
    with python(rankfold, INTERRUPTED % rankfold.plugin("stall")) as job:
        try:
            for number in (signal.SIGINT, signal.SIGKILL):
                assert job.stdout.readline() == "(42,)\n"
                assert processes_of(rankfold) == [job.pid]
                for mark in rankfold.folder.glob("stalled-*"):
                    mark.unlink()
                print(file=job.stdin, flush=True)
                stalled_ranks(rankfold, 2)
                job.send_signal(number)
            wait_until(lambda: not processes_of(rankfold))
        finally:
            job.kill()


def test_a_connection_keeps_its_names_and_folds(rf, rankfold):
    with rf.connect(settings={"memory": "256M"}) as connection:
        connection.sql("CREATE TEMPORARY VIEW twice AS SELECT 2 * x AS y FROM t", t={"x": [0]})
        assert list(connection.sql("SELECT sum(y) FROM twice", t={"x": [1, 2]})) == [(6,)]
        with pytest.raises(rf.Error, match="unknown table"):
            connection.sql("SELECT * FROM t")
        query = "SELECT max(day), sum(v * :w) FROM input"
        fold = connection.fold(query, {"v": "DOUBLE", "day": "date"}, params={"w": 2})
        fold.update({"day": [datetime.date(2020, 1, 2), None], "v": np.array([1, 2], "i4"), "other": ["a", "b"]})
        fold.update(rf.sql("SELECT 0.5D AS v, DATE '2019-01-01' AS day"))
        with pytest.raises(TypeError, match="declared as DATE, but was given as TIMESTAMP"):
            fold.update({"v": [1.0], "day": np.zeros(1, "M8[s]")})
        assert list(fold.evaluate()) == [(datetime.date(2020, 1, 2), 7.0)]
    with pytest.raises(rf.Error, match="closed"):
        fold.evaluate()


ON_RANKS = """
import numpy, rankfold, pytest
from mpi4py import MPI
world = MPI.COMM_WORLD
k, v = numpy.arange(999) %% 5, numpy.random.default_rng(1).normal(size=999)
query = "SELECT k, median(v), sum(v) FROM input GROUP BY k"
whole = list(rankfold.sql(query, input=dict(k=k, v=v)))
assert [row[1] for row in whole] == pytest.approx([numpy.median(v[k == key]) for key in range(5)])
mine = dict(k=k[world.rank - 1::2], v=v[world.rank - 1::2]) if world.rank else dict(k=numpy.zeros(0), v=[])
everyone = rankfold.connect(world)
assert list(everyone.sql(query, input=mine)) == whole
assert list(everyone.sql(query, input=mine, root_only=True)) == whole * (world.rank == 0)

part = rankfold.connect(world.Split(world.rank == 2))
assert list(part.sql("SELECT r FROM t", t=dict(r=[world.rank]))) == ([(2,)] if world.rank == 2 else [(0,), (1,)])

assert list(everyone.sql("SELECT add(r, 1) FROM t", t=dict(r=[world.rank]), load=%r)) == [(1,), (2,), (3,)]

is_odd = world.rank == 1
for text, x, message in [("SELECT * FROM t", [1j if is_odd else 1], "it holds complex"),
                         ("SELECT * FROM t", ["a" if is_odd else 1], "different"),
                         (f"SELECT {is_odd} FROM t", [1], "different"),
                         ("SELECT sum(1 / x) FROM t", [int(not is_odd)], "by zero")]:
    with pytest.raises((rankfold.Error, TypeError), match=message):
        everyone.sql(text, t=dict(x=x))

fold = everyone.fold(query, dict(k="BIGINT", v="DOUBLE"))
fold.update(mine)
fold.save("saved")
fold.update(dict(k=[1]) if is_odd else mine)
with pytest.raises((rankfold.Error, ValueError), match="needs a column v"):
    fold.evaluate()
fold.restore("saved")
restored = part.fold(query, dict(k="BIGINT", v="DOUBLE"))
restored.restore("saved")
assert list(fold.evaluate()) == list(restored.evaluate()) == whole
print("done")
"""


@open_mpi_only  # as Debian's mpi4py is
def test_under_mpi4py(rankfold):
    with python(rankfold, ON_RANKS % str(rankfold.root / "udaf/examples/add.c"), ranks=3) as job:
        try:
            assert job.communicate(timeout=100)[0].count("done") == 3 and job.returncode == 0
        finally:
            job.terminate()


def test_the_manuals_examples_give_what_it_shows(rf, rankfold):
    page = (rankfold.root / "docs/python.md").read_text()
    examples = doctest.DocTestParser().get_doctest(page.replace("```", ""), {}, "python.md", None, 0)
    results = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert results.attempted > 5 and results.failed == 0
