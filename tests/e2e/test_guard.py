"""No write of a job replaces one of its inputs, or another of its writes."""

import os
import shutil
import subprocess

import pytest

INPUT = "k,n\na,1\nc,2\n"
BAD = "k,v\na,1\nb,2,3\nc,3\n"
EVENTS = "t\n2024-01-01 10:00:00\n2024-01-01 10:09:00\n2024-01-01 10:00:01\n"


def skipping(rejects, path="bad.csv"):
    return f"read_csv('{path}', on_error => 'skip', rejects => '{rejects}')"


def windows(late_rows):
    stream = f"read_stream('e.csv', late_rows => '{late_rows}')"
    return f"SELECT count(*) FROM {stream} GROUP BY TUMBLE(t, INTERVAL 1 MINUTE)"


@pytest.fixture
def files(rankfold):
    for name, text in {"in.csv": INPUT, "bad.csv": BAD, "other.csv": BAD + "z\n", "e.csv": EVENTS}.items():
        rankfold.write(name, text)
    os.symlink("in.csv", rankfold.folder / "link.csv")
    return rankfold


def text_of(rankfold, name):
    assert not list(rankfold.folder.glob(".rankfold-*"))
    return (rankfold.folder / name).read_text()


@pytest.mark.parametrize(
    "script, options",
    [
        (f"SELECT * FROM {skipping('in.csv')} JOIN 'in.csv' USING (k)", []),
        (f"SELECT * FROM {skipping('link.csv')} WHERE v > (SELECT min(n) FROM 'in.csv')", ["-n", 2]),
        (f"SELECT * FROM 'in.csv'; SELECT * FROM {skipping('./in.csv')}", []),
        (f"SELECT * FROM {skipping('in.csv')}; SELECT * FROM 'i*.csv'", ["-n", 2]),
        (f"{windows('in.csv')}; SELECT * FROM 'in.csv'", []),
        (f"SELECT * FROM 'in.csv'; {windows('in.csv')}", []),
        ("INSERT OVERWRITE DIRECTORY 'd' SELECT * FROM 'in.csv'; SELECT 1", ["-o", "in.csv"]),
        ("SELECT 1; INSERT OVERWRITE DIRECTORY 'd' SELECT * FROM 'in.csv'", ["-o", "in.csv"]),
        ("SELECT * FROM 'in.csv'; SHOW TABLES", ["-o", "link.csv"]),
        ("SELECT 1 LIMIT (SELECT count(*) FROM 'in.csv')", ["-o", "in.csv", "-n", 2]),
        ("CREATE TABLE t (k STRING); LOAD DATA LOCAL INPATH 'in.csv' INTO TABLE t; SELECT 1", ["-o", "in.csv"]),
    ],
)
def test_a_table_of_any_statement_is_kept(files, script, options):
    assert "also an input" in files.error(script, *options)
    assert text_of(files, "in.csv") == INPUT


def test_the_file_on_stdin_is_kept(files):
    with open(files.folder / "in.csv") as stdin:
        command = files.command("sql", "SELECT count(*) FROM '-'", "-o", "in.csv")
        done = subprocess.run(command, cwd=files.folder, env=files.env, stdin=stdin, capture_output=True, text=True)
    assert done.returncode == 1 and "also an input" in done.stderr
    assert text_of(files, "in.csv") == INPUT


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("victim", ["job.txt", "plugin"])
def test_the_script_and_its_plugins_are_kept(files, ranks, victim):
    shutil.copy(files.plugin("add"), files.folder / "plugin")
    for query, options in [("SELECT 1", ["-o", victim]), (f"SELECT * FROM {skipping(victim)}", [])]:
        files.write("job.txt", query)
        before = (files.folder / victim).read_bytes()
        done = files.run("run", "job.txt", "--load", "./plugin", *options, ranks=ranks)
        assert done.returncode == 1 and "also an input" in done.stderr, done.stderr
        assert (files.folder / victim).read_bytes() == before


@pytest.mark.parametrize(
    "script, options",
    [
        (f"SELECT * FROM {skipping('r.csv')} UNION ALL SELECT * FROM {skipping('./r.csv', 'other.csv')}", []),
        (f"SELECT * FROM {skipping('r.csv')}; SELECT * FROM {skipping('r.csv', 'other.csv')}", []),
        (f"SELECT * FROM {skipping('r.csv')}", ["-o", "r.csv"]),
        (windows("r.csv"), ["-o", "r.csv"]),
        (f"INSERT OVERWRITE DIRECTORY 'd' SELECT * FROM {skipping('d/part-00000')}", []),
    ],
)
def test_two_writes_cannot_share_a_path(files, script, options):
    assert "written twice" in files.error(script, *options)


@pytest.mark.parametrize("ranks", [1, 3])
def test_old_results_are_replaced_where_no_statement_reads_them(files, ranks):
    files.write("r.csv", "old")
    files.write("o.csv", "old").chmod(0o600)
    script = f"SELECT sum(v) AS s FROM {skipping('r.csv')}; INSERT OVERWRITE DIRECTORY 'd' SELECT * FROM 'in.csv'"
    files.sql(script, "-o", "o.csv", ranks=ranks)
    assert (text_of(files, "o.csv"), text_of(files, "r.csv")) == ("s\n4\n", "b,2,3\n")
    assert (files.folder / "o.csv").stat().st_mode & 0o777 == 0o600


def test_a_script_may_pass_a_result_back_and_forth(files):
    def step(source, target):
        rows = f"SELECT n + 1 AS n FROM '{source}'"
        return f"INSERT OVERWRITE DIRECTORY '{target}' USING csv OPTIONS (header 'true') {rows};"

    assert files.rows(step("in.csv", "a") + step("a", "b") + step("b", "a") + "SELECT sum(n) FROM 'a'") == [["9"]]
    assert "also an input" in files.error(step("a", "a"))
