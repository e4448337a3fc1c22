"""Stored and temporary functions, databases and Hive tables."""

import os
import random
import shutil
import sqlite3
import subprocess
import time

import pytest

HIVE = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"


@pytest.fixture
def home(rankfold):
    return rankfold.folder / ".home"


def create(rankfold, name, symbol, plugin, words="CREATE"):
    return f"{words} FUNCTION {name} AS '{symbol}' USING JAR '{rankfold.plugin(plugin)}';"


def start(rankfold, statements):
    return subprocess.Popen(rankfold.command("sql", statements), cwd=rankfold.folder, env=rankfold.env)


def test_a_stored_function_needs_its_file_no_more(rankfold):
    shutil.copy(rankfold.plugin("add"), rankfold.folder / "mine.so")
    rankfold.sql("CREATE FUNCTION plus AS 'add' USING JAR 'mine.so'")
    (rankfold.folder / "mine.so").unlink()
    assert rankfold.rows("SELECT plus(1, 2)", ranks=2) == [["3"]]
    assert rankfold.rows("SELECT name, origin FROM system.resources") == [[str(rankfold.folder / "mine.so"), "stored"]]


def test_old_code_never_runs_after_a_replace(rankfold):
    script = create(rankfold, "f", "hello", "text") + "SELECT f('1-1-2000') AS a;"
    script += create(rankfold, "f", "zodiac", "zodiac", "CREATE OR REPLACE") + "SELECT f('1-1-2000') AS a"
    assert rankfold.sql(script) == 'a\n"Hello,1-1-2000"\na\nCapricorn\n'
    assert len(rankfold.rows("SELECT * FROM system.resources")) == 1


def test_a_running_session_sees_another_job_s_replace(rankfold):
    rankfold.sql(create(rankfold, "f", "hello", "text"))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(rankfold.command("shell"), env=rankfold.env, **pipes) as shell:
        shell.stdin.write("SELECT f('abc') AS a;\n")
        assert [shell.stdout.readline(), shell.stdout.readline()] == ["a\n", '"Hello,abc"\n']
        rankfold.sql(create(rankfold, "f", "len", "text", "CREATE OR REPLACE"))
        assert shell.communicate("SELECT f('abc') AS a;\n")[0] == "a\n3\n"


@pytest.mark.parametrize("temporary", ["", "TEMPORARY"])
def test_overloads_come_and_go_one_by_one(rankfold, temporary):
    script = f"""
        CREATE {temporary} FUNCTION f(STRING) RETURNS STRING LOCATION '{rankfold.plugin("text")}' SYMBOL='hello';
        CREATE {temporary} FUNCTION f(INT, INT) RETURNS STRING LOCATION '{rankfold.plugin("zodiac")}' SYMBOL='zodiac';
        SELECT f('x') AS a, f(12, 25) AS b;
        DROP {temporary} FUNCTION IF EXISTS f(DATE, DATE, DATE);
        DROP {temporary} FUNCTION f(STRING);
        SELECT f(12, 25) AS b;
        SELECT f('x')"""
    done = rankfold.run("sql", script)
    assert done.stdout == 'a,b\n"Hello,x",Capricorn\nb\nCapricorn\n' and done.returncode == 1


def test_which_function_a_name_means(rankfold, home):
    query = "SELECT len('abc') AS a;"
    script = create(rankfold, "len", "hello", "text") + query
    script += create(rankfold, "len", "split_address", "text", "CREATE TEMPORARY") + query
    script += "DROP TEMPORARY FUNCTION len; DROP FUNCTION len;" + query
    assert rankfold.sql(script) == 'a\n"Hello,abc"\na\n"[""abc""]"\na\n3\n'


def test_databases(rankfold):
    rankfold.sql("CREATE DATABASE Shop; USE shop;" + create(rankfold, "plus", "add", "add") + "CREATE TABLE t(v INT)")
    assert rankfold.rows("SELECT shop.plus(1, 2), count(*) FROM SHOP.t") == [["3", "0"]]
    assert "shop.plus" in rankfold.error("SELECT plus(1, 2)")
    assert rankfold.rows("SHOW USER FUNCTIONS IN shop") == [["shop.plus"]]
    assert rankfold.rows("SHOW TABLES IN shop LIKE 'x|t*'") == [["shop", "t", "false"]]
    assert "CASCADE" in rankfold.error("DROP DATABASE shop")
    assert rankfold.rows("DROP DATABASE shop CASCADE; SHOW DATABASES") == [["default"], ["system"]]
    assert rankfold.rows("SELECT * FROM system.resources") == []


@pytest.mark.parametrize(
    "script, cause",
    [
        ("CREATE TABLE t(v INT); CREATE TABLE t(v INT)", "exists already"),
        ("CREATE TABLE t(v INT, V INT)", "twice"),
        ("CREATE TABLE t(v INT) STORED AS ORC", "TEXTFILE"),
        ("CREATE TABLE nowhere.t(v INT)", "unknown database"),
        ("CREATE TABLE system.t(v INT)", "system"),
        ("CREATE TABLE trips(v INT); SELECT * FROM trps", "trips"),
        ("CREATE TABLE t(v INT); LOAD DATA INPATH 'gone.txt' INTO TABLE t", "gone.txt"),
        ("CREATE TABLE t(v INT) PARTITIONED BY (d DATE); LOAD DATA INPATH 'x' INTO TABLE t", "PARTITION"),
        ("CREATE TABLE t(v INT) LOCATION 'd'; LOAD DATA INPATH 'x' OVERWRITE INTO TABLE t", "yours"),
        ("DROP FUNCTION sum", "built-in"),
        ("USE nowhere", "unknown database"),
        ("ADD JAR hdfs:///user/udf.jar", "hdfs dfs -get"),
    ],
)
def test_refusal(rankfold, script, cause):
    assert cause in rankfold.error(script)


def test_hive_text_rules(rankfold):
    rankfold.write("d/part-0", '"a\x01\\N\x011\n\x01 b\n\\N\x01x\x013\x01surplus\n')
    script = "CREATE EXTERNAL TABLE t(k STRING, s STRING, v INT) LOCATION 'd'; SELECT * FROM t"
    assert rankfold.sql(script) == 'k,s,v\n"""a",,1\n""," b",\n,x,3\n'


def test_loads_are_copies_and_overwrite_takes_one_partition(rankfold, home):
    rankfold.sql(f"CREATE TABLE t(v INT) PARTITIONED BY (ds STRING) {HIVE}")
    for value, how, day in [(1, "", "a/b"), (2, "", "c"), (4, "", "a/b"), (8, "OVERWRITE", "c")]:
        rankfold.write("today.txt", f"{value}\n")
        rankfold.sql(f"LOAD DATA LOCAL INPATH 'today.txt' {how} INTO TABLE t PARTITION (ds = '{day}')")
    assert rankfold.rows("SELECT * FROM t", ranks=2) == [["1", "a/b"], ["4", "a/b"], ["8", "c"]]
    rankfold.sql("DROP TABLE t")
    assert os.listdir(home / "loaded-data") == [] and (rankfold.folder / "today.txt").read_text() == "8\n"


def test_a_stored_location_is_found_from_any_folder(rankfold):
    rankfold.write("d/a.csv", "k;v\na;1,5\n")
    rankfold.sql("CREATE TABLE t USING csv OPTIONS (path 'd/*.csv', sep ';', inferSchema 'true', decimal_mark ',')")
    rankfold.folder /= "d"
    assert rankfold.rows("SELECT sum(v) FROM t") == [["1.5"]]


def test_a_view_s_names_mark_the_header(rankfold):
    rankfold.write("t.csv", "name,2020\na,1\n")
    assert rankfold.rows("CREATE TEMPORARY VIEW v AS SELECT name AS n FROM 't.csv'; SELECT n FROM v") == [["a"]]


def test_temporary_things_leave_the_home_alone(rankfold, home):
    rankfold.write("u.txt", "1\n")
    script = create(rankfold, "plus", "add", "add", "CREATE TEMPORARY") + "DROP TABLE IF EXISTS t;"
    script += f"CREATE TEMPORARY TABLE t(v INT) {HIVE}; LOAD DATA INPATH 'u.txt' INTO TABLE t; SELECT plus(v, 1) FROM t"
    assert rankfold.rows(script) == [["2"]] and not home.exists()


def test_the_plugin_folder(rankfold, home):
    rankfold.write(".home/plugins/broken.so", "junk")
    shutil.copy(rankfold.plugin("zodiac"), home / "plugins")
    done = rankfold.run("sql", "SELECT zodiac(12, 25) AS z", ranks=2)
    assert done.returncode == 1 and done.stderr.count("broken.so") == 1
    assert "broken.so" in rankfold.error("SELECT abs(-1)")  # it may be the user's own abs
    assert rankfold.rows("SELECT zodiac(12, 25)", "--load", rankfold.plugin("zodiac")) == [["Capricorn"]]
    (home / "plugins/broken.so").unlink()
    assert rankfold.sql("SELECT zodiac(12, 25) AS z", ranks=2) == "z\nCapricorn\n"
    (home / "plugins").chmod(0o777)
    assert "another user can write" in rankfold.error("SELECT zodiac(12, 25)")


def test_two_plugins_in_the_folder_may_not_share_a_name(rankfold, home):
    source = (rankfold.root / "udaf/examples/zodiac.c").read_text()
    rankfold.write(".home/plugins/zodiac.c", source.replace("Capricorn", "Sea goat"))
    shutil.copy(rankfold.plugin("zodiac"), home / "plugins")
    assert rankfold.rows("SELECT zodiac(12, 25)") == [["Sea goat"]]
    (home / "plugins/zodiac.so").rename(home / "plugins/old.so")
    message = rankfold.error("SELECT zodiac(12, 25)")
    assert "old.so" in message and "zodiac.c" in message
    assert rankfold.rows("SELECT abs(-1)") == [["1"]]


@pytest.mark.parametrize("damage, cause", [("version", "version 99"), ("bytes", "catalog.db"), ("mode", "can write")])
def test_an_unusable_catalog_stops_only_the_jobs_that_need_it(rankfold, home, damage, cause):
    rankfold.sql(create(rankfold, "plus", "add", "add") + create(rankfold, "pow", "add", "add"))
    if damage == "version":
        sqlite3.connect(home / "catalog.db").execute("PRAGMA user_version = 99").connection.close()
    elif damage == "bytes":
        (home / "catalog.db").write_bytes(b"junk" * 999)
    else:
        (home / "catalog.db").chmod(0o666)
    assert cause in rankfold.error("SELECT plus(1, 2)")
    assert cause in rankfold.error("CREATE DATABASE d")
    assert cause in rankfold.error("SELECT pow(2, 3)")  # the built-in would give 8, and the user's 5
    assert rankfold.rows("SELECT 2 - 1") == [["1"]]
    assert rankfold.rows("SELECT add(2, 3)", "--load", rankfold.plugin("add")) == [["5"]]


def test_jobs_at_once(rankfold):
    rankfold.write("u.txt", "1\n")
    load = "CREATE TABLE IF NOT EXISTS t(v INT); LOAD DATA INPATH 'u.txt' INTO TABLE t;"
    jobs = [start(rankfold, load + create(rankfold, f"f{i}", "add", "add")) for i in range(8)]
    assert [job.wait() for job in jobs] == [0] * 8
    assert rankfold.rows("SELECT sum(v) FROM t") == [["8"]]
    assert len(rankfold.rows("SHOW USER FUNCTIONS")) == 8


@pytest.mark.parametrize("kills", [5, pytest.param(100, marks=pytest.mark.full)])
def test_a_killed_job_leaves_a_whole_catalog(rankfold, kills):
    for name in ("a", "b"):
        rankfold.write(f"in/{name}.txt", "1\n" * 50000)
    change = "LOAD DATA INPATH 'in' OVERWRITE INTO TABLE t;" + create(rankfold, "f", "add", "add", "CREATE OR REPLACE")
    rankfold.sql("CREATE TABLE t(v INT);" + change)
    generator = random.Random(5)
    for _ in range(kills):
        job = start(rankfold, change * 200)
        time.sleep(generator.uniform(0.01, 0.05))
        job.kill()
        job.wait()
        assert rankfold.rows("SELECT f(sum(v), 1) FROM t") == [["100001"]]


def test_a_hive_table_skips_its_footer(rankfold):
    rankfold.write("d/a", "k,v\na,1\nb,2\n2 rows\n")
    assert rankfold.rows(
        """CREATE TEMPORARY TABLE t(k STRING, v INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION 'd'
           TBLPROPERTIES ('skip.header.line.count'='1', 'skip.footer.line.count'='1'); SELECT * FROM t"""
    ) == [["a", "1"], ["b", "2"]]


def test_a_stored_view_means_what_it_did_when_it_was_made(rankfold):
    rankfold.write("t.csv", "v\n1\n2\n3\n")
    rankfold.write(
        "make.sql",
        """CREATE DATABASE shop; USE shop; CREATE VIEW base AS SELECT * FROM '${file}.csv';
           CREATE VIEW large(amount) AS SELECT v FROM base WHERE v > :least""",
    )
    done = rankfold.run("run", "make.sql", "--set", "file=t", "--set", "least=1")
    assert done.returncode == 0, done.stderr
    query = "CREATE TEMPORARY VIEW base AS SELECT 9 AS v; SELECT sum(amount), max(v) FROM shop.large, base"
    assert rankfold.rows(query, "--set", "least=2") == rankfold.rows(query, ranks=2) == [["5", "9"]]
    rankfold.write("elsewhere/job.yaml", "query: SELECT * FROM shop.large\n")
    assert rankfold.run("run", "elsewhere/job.yaml").stdout == "amount\n2\n3\n"
    rankfold.sql("CREATE OR REPLACE VIEW shop.base AS SELECT 7 AS v")
    assert rankfold.rows("SELECT * FROM shop.large") == [["7"]]
    assert "unknown table base" in rankfold.error("DROP VIEW shop.base; SELECT * FROM shop.large")


@pytest.mark.parametrize(
    "script, cause",
    [
        ("CREATE TEMPORARY VIEW t AS SELECT 1; CREATE VIEW v AS SELECT * FROM t", "no temporary table"),
        ("CREATE TABLE t(a INT); CREATE OR REPLACE VIEW t AS SELECT 1", "not a view"),
        ("CREATE VIEW v AS SELECT 1 a; CREATE OR REPLACE VIEW v AS SELECT a FROM v; SELECT * FROM v", "itself"),
        ("CREATE VIEW v AS SELECT 1; LOAD DATA INPATH '.' INTO TABLE v", "not a stored table"),
    ],
)
def test_what_a_stored_view_cannot_do(rankfold, script, cause):
    assert cause in rankfold.error(script)
