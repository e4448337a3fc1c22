"""Writing, compiling and loading plugins, and what happens when one is at fault."""

import re
import subprocess
import zipfile

import pytest

SCALAR = """#include <rankfold.h>
#include <stdlib.h>
%s
static rf_status row(rf_call *call, rf_row row, rf_value *result) { %s; return RF_OK; }
RF_SCALAR(compute, row)
static const rf_function f = {.name = "f", .returns = "BIGINT", .compute = compute};
RF_PLUGIN(&f)
"""


def call_f(rankfold, path, **how):
    return rankfold.rows("SELECT f()", "--load", path, **how)[0][0]


@pytest.mark.parametrize("kind, query, rows", [
    ("scalar", "SELECT mine(3)", [["9.0"]]),
    ("table", "SELECT number FROM VALUES (2) t(n) LATERAL VIEW mine(n) v", [["1"], ["2"]]),
])
def test_a_starter_works(rankfold, kind, query, rows):
    assert rankfold.run("new", kind, "mine").returncode == 0
    assert rankfold.rows(query, "--load", "mine.c") == rows
    assert rankfold.run("check", "mine.c", "--seconds", 0.1).returncode == 0


def test_new_overwrites_nothing_and_takes_only_names(rankfold):
    kept = rankfold.write("mine.c", "precious")
    assert rankfold.run("new", "aggregate", "mine").returncode == 1
    assert kept.read_text() == "precious"
    assert rankfold.run("new", "aggregate", "../mine").returncode == 2
    assert rankfold.run("new", "window", "other").returncode == 2


def test_the_cache_follows_the_source_its_headers_and_the_flags(rankfold):
    counter = rankfold.write("counting-cc", f'#!/bin/sh\necho >> {rankfold.folder}/calls\nexec cc "$@"\n')
    counter.chmod(0o755)

    def run(folder, flags="-DMORE=0"):
        value = call_f(rankfold, f"{folder}/f.c", env={"CC": str(counter), "CFLAGS": flags})
        return value, len((rankfold.folder / "calls").read_text())

    for folder in ("a b", "copy"):
        rankfold.write(f"{folder}/f.c", SCALAR % ('#include "my value.h"', "result->bigint = VALUE + MORE"))
        rankfold.write(f"{folder}/my value.h", "#define VALUE 1\n")
    assert [run("a b"), run("a b"), run("copy")] == [("1", 1)] * 3
    rankfold.write("copy/my value.h", "#define VALUE 2\n")
    assert [run("copy"), run("a b"), run("a b", "-DMORE=10")] == [("2", 2), ("1", 2), ("11", 3)]

    [cache] = (rankfold.folder / ".home/cache").iterdir()
    for library in cache.glob("*.so"):
        library.write_bytes(library.read_bytes()[:-100])
    assert [run("a b"), run("a b")] == [("1", 4)] * 2
    cache.chmod(0o777)
    assert run("a b") == ("1", 5)


def test_a_source_compiles_without_a_home(rankfold):
    rankfold.write("-f $(x).c", SCALAR % ("", "result->bigint = 7"))
    assert rankfold.rows("SELECT f()", "--load=-f $(x).c", env={"RANKFOLD_HOME": "/proc/none"}) == [["7"]]


def test_exact_sums_survive_fast_math(rankfold):
    rankfold.write("t.csv", "x\n1e16\n1\n-1e16\n")
    query = "SELECT weighted_histogram(0, x, 0, 1, 1)[0].weight FROM 't.csv'"
    source = rankfold.root / "udaf/examples/weighted_histogram.c"
    assert rankfold.rows(query, "--load", source, env={"CFLAGS": "-ffast-math"}) == [["1.0"]]


@pytest.mark.parametrize("source, words", [
    ("int broken(", ["f.c:1", "does not compile"]),
    ("int unrelated;", ["f.c", "RF_PLUGIN"]),
    ("#include <rankfold.h>\n#undef RF_ABI_VERSION\n#define RF_ABI_VERSION 99\n" + SCALAR % ("", ""), ["version 99"]),
    (SCALAR % ("int nowhere(void);", "nowhere()"), ["f.c", "nowhere"]),
    (SCALAR.replace('"BIGINT"', '"BIGGINT"') % ("", ""), ["f.c", ".returns of f", "BIGGINT"]),
    (SCALAR.replace(".compute = compute", ".buffer_size = 8") % ("", ""), ["f needs exactly one of"]),
    (SCALAR % ("", 'return rf_fail(call, "no %d", 5)'), ["f: no 5"]),
    (SCALAR % ("", 'rf_fail(call, "not returned")'), ["f: not returned"]),
    (SCALAR % ("", "rf_resize(call, &(void *){0}, SIZE_MAX)"), ["f: out of memory"]),
    (SCALAR % ("", "return RF_FAILED"), ["f failed in its compute callback"]),
    (SCALAR % ("", 'return rf_write(call, "", 1)'), ["only for serialize"]),
    (SCALAR % ("", "*(volatile int *)8 = 1"), ["f crashed in compute", "SIGSEGV"]),
    (SCALAR % ("", "exit(0)"), ["f crashed in compute", "exit"]),
    (SCALAR % ("int deep(volatile int *p) { volatile int a[99] = {*p}; return deep(a) + *a; }", "deep(&(int){0})"),
     ["f crashed in compute"]),
    (SCALAR % ("__attribute__((constructor)) static void start(void) { abort(); }", ""), ["f.c crashed in loading"]),
], ids=lambda value: value[-1] if isinstance(value, list) else "")
def test_a_faulty_plugin_is_named(rankfold, source, words):
    rankfold.write("f.c", source)
    message = rankfold.error("SELECT f()", "--load", "f.c", env={"CFLAGS": "-O0"})
    assert all(word in message for word in words), message


ITEMS = "static rf_value items[3] = {{.is_null = %d}}; result->items = (rf_items){items, %d}"


@pytest.mark.parametrize("returns, body, words", [
    ("DECIMAL(3,1)", "result->decimal = 1000", "does not fit in DECIMAL(3,1)"),
    ("DATE", "result->bigint = INT64_MAX", "out of the range of DATE"),
    ("STRUCT<a: BIGINT, b: STRING>", ITEMS % (0, 1), "items.count of 1"),
    ("MAP<BIGINT, BIGINT>", ITEMS % (0, 3), "items.count of 3"),
    ("MAP<BIGINT, BIGINT>", ITEMS % (1, 2), "NULL key"),
    ("ARRAY<STRUCT<a: BIGINT>>", ITEMS % (0, 1), "items.count of 0"),
])
def test_a_result_must_fit_its_type(rankfold, returns, body, words):
    rankfold.write("f.c", SCALAR.replace("BIGINT", returns) % ("", body))
    assert words in rankfold.error("SELECT f()", "--load", "f.c")


def test_text_may_lie_in_static_scratch_space(rankfold):
    body = 'static char text[32]; result->text = (rf_text){text, sprintf(text, "#%ld", rf_bigint(row, 0))}'
    source = SCALAR.replace('"BIGINT"', '"STRING", .arguments = "n BIGINT"')
    rankfold.write("f.c", source % ("#include <stdio.h>", body))
    query = "SELECT coalesce(f(n), 'none') FROM VALUES (1), (NULL), (22) t(n)"
    assert rankfold.rows(query, "--load", "f.c") == [["#1"], ["none"], ["#22"]]


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_pointer_without_a_serializer_is_refused(rankfold, ranks):
    rankfold.write("t.csv", "x\n" + "1\n2\n" * 50)
    query = "SELECT no_serializer(x) FROM 't.csv' GROUP BY x"
    assert "holds a pointer" in rankfold.error(query, "--load", rankfold.plugin("mistakes"), "-n", ranks)


WIDE_SUM = """#include <rankfold.h>
typedef struct { __int128 sum; } state;
static rf_status start(rf_call *call, void *buffer) { *(state *)buffer = (state){0}; return RF_OK; }
static rf_status add(rf_call *call, void *buffer, rf_row row) {
    rf_text scratch = rf_copy_text(call, "scratch", 7);
    ((state *)buffer)->sum += rf_bigint(row, 0) * scratch.length / 7;
    return RF_OK;
}
RF_UPDATE(update, add)
static rf_status merge(rf_call *call, void *into, const void *from) {
    ((state *)into)->sum += ((const state *)from)->sum;
    return RF_OK;
}
static rf_status evaluate(rf_call *call, void *buffer, rf_value *result) {
    result->decimal = ((state *)buffer)->sum;
    return RF_OK;
}
static const rf_function f = {.name = "f", .arguments = "n BIGINT", .returns = "DECIMAL(38,0)",
    .buffer_size = sizeof(state), .initialize = start, .update = update, .merge = merge, .evaluate = evaluate};
RF_PLUGIN(&f)
"""


def test_a_plain_buffer_may_have_wide_members_and_use_scratch_memory(rankfold):
    rankfold.write("f.c", WIDE_SUM)
    query = "SELECT count(*), f(n) FROM VALUES (1), (2), (2) t(n) GROUP BY n ORDER BY n"
    assert rankfold.rows(query, "--load", "f.c") == [["1", "1"], ["2", "4"]]
    assert rankfold.run("check", "f.c", "--seconds", 0.1).returncode == 0


def test_a_library_built_as_c_plus_plus_loads(rankfold):
    source = rankfold.write("f.cpp", SCALAR % ("", "result->bigint = 7"))
    subprocess.run(["c++", "-shared", "-fPIC",
                    f"-I{rankfold.root}/udaf/include", source, "-o", rankfold.folder / "f.so"], check=True)
    assert call_f(rankfold, "f.so") == "7"


def test_a_table_function_that_fails_after_some_rows_is_heard(rankfold):
    rankfold.write("f.c", """#include <rankfold.h>
static rf_status generate(rf_call *call, rf_row row) {
    for (int i = 0; i < 20; i++)
        rf_emit(call, &(rf_value){.decimal = i});
    return RF_OK;
}
static const rf_function f = {.name = "f", .returns = "STRUCT<d: DECIMAL(1,0)>", .generate = generate};
RF_PLUGIN(&f)
""")
    query = "SELECT sum(d) FROM VALUES (1) t(n) LATERAL VIEW f() v"
    assert "f: overflow" in rankfold.error(query, "--load", "f.c")


def test_files_that_are_no_plugins(rankfold):
    with zipfile.ZipFile(rankfold.folder / "udf.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\n")
    with open(rankfold.plugin("add"), "rb") as library:
        rankfold.write("cut.so", library.read(3000))
    rankfold.write("empty.so", "")
    rankfold.write("f.c", "")
    for path, word in [("udf.jar", "Java"), ("hdfs:///udf.so", "local"), ("cut.so", "cut short"),
                       ("empty.so", "not a plugin"), ("missing.c", "cannot open"), ("f.c", "no C compiler")]:
        message = rankfold.error("SELECT 1", "--load", path, env={"CC": "no-such-compiler"})
        assert path in message and word in message, message


def test_a_crash_inside_the_reduce_ends_the_job(rankfold):
    rankfold.write("t.csv", "x\n" + "1\n" * 100)
    query = "SELECT crashing_merge(x) FROM 't.csv'"
    assert "crashing_merge crashed in merge" in rankfold.error(query, "--load", rankfold.plugin("mistakes"), ranks=2)


def test_a_crash_on_every_rank_is_reported_once(rankfold):
    rankfold.write("t.csv", "x\n" + "1\n" * 100)
    source = SCALAR.replace(".compute =", ".flags = RF_NONDETERMINISTIC, .compute =")
    rankfold.write("f.c", source % ("", "abort()"))
    message = rankfold.error("SELECT sum(f()) FROM 't.csv'", "--load", "f.c", "-n", 3)
    assert "f crashed" in message and message.count("error:") == 1


def test_the_examples_give_what_they_say(rankfold):
    for source in (rankfold.root / "udaf/examples").glob("*.c"):
        for literal in re.findall(r'\.example =\s*((?:"(?:[^"\\]|\\.)*"\s*)+)', source.read_text()):
            query, result = re.sub(r'"\s+"', "", literal.strip())[1:-1].replace('\\"', '"').split(" -> ")
            assert rankfold.rows(query, "--load", rankfold.plugin(source.stem)) == [[result]]


def test_a_library_of_the_first_layout_loads(rankfold):
    source = rankfold.root / "tests/plugins/sources/first_layout.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", rankfold.folder / "first.so"], check=True)
    rankfold.write("t.csv", "day\n" + "2015-01-31\n2014-06-01\n" * 50)
    assert rankfold.rows("SELECT month_after(day) FROM 't.csv'", "--load", "first.so", "-n", 3) == [["2015-02-28"]]
    assert ": bit-identical" in rankfold.run("check", "first.so", "--seconds", 0.1).stdout
