"""The command line: help, wrong usage, launchers and descriptors."""

import json
import re
import subprocess

import pytest

COMMANDS = ["run", "sql", "submit", "shell", "check", "new", "bench"]
DEMO_RESULT = "state,growth\nAZ,25.0\nCA,100.0\nMA,-50.0\n"


def test_help_lists_every_command(rankfold):
    done = rankfold.run("--help")
    assert done.returncode == 0
    for command in COMMANDS:
        assert f"\n  {command} " in done.stdout
        assert rankfold.run(command, "--help").stdout.startswith(f"Usage: rankfold {command}")
    assert re.match(r"rankfold \d+\.\d+\.\d+ \(.*MPI", rankfold.run("--version").stdout)


def test_the_manuals_name_every_option(rankfold):
    options = set(re.findall(r"^ .{5}(--[a-z-]+)", rankfold.run("submit", "--help").stdout, re.M))
    assert {"--dry-run", "--memory", "--output"} < options
    for manual in ["docs/cli.md", "packaging/rankfold.1"]:
        text = (rankfold.root / manual).read_text().replace("\\-", "-")
        assert [option for option in options if option not in text] == []


@pytest.mark.parametrize(
    "args, message",
    [
        ([], "no command"),
        (["sqll"], "rankfold sql"),
        (["sql"], "needs 'STATEMENT"),
        (["sql", "SELECT", "1"], "unexpected argument '1'"),
        (["sql", "--ouptut", "x", "SELECT 1"], "did you mean --output?"),
        (["sql", "SELECT 1", "--output"], "needs a value"),
        (["sql", "--stats=1", "SELECT 1"], "takes no value"),
        (["sql", "--format", "xml", "SELECT 1"], "xml"),
        (["sql", "--memory", "lots", "SELECT 1"], "such as 512M"),
        (["sql", "-n", "0", "SELECT 1"], "whole number"),
        (["sql", "--merge", "fast", "SELECT 1"], "reduce or exchange"),
        (["sql", "--set", "x", "SELECT 1"], "NAME=VALUE"),
        (["sql", "--output", "", "SELECT 1"], "needs a path"),
        (["sql", "--checkpoint", "", "SELECT 1"], "needs a path"),
    ],
)
def test_wrong_usage_is_status_2(rankfold, args, message):
    done = rankfold.run(*args)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_option_forms(rankfold):
    assert rankfold.sql("-- a=comment\nSELECT :a AS a", "--set=a=x=y", "-n1", "--no-header") == "x=y\n"
    assert rankfold.sql("SELECT 1 AS a, NULL AS b", "--delimiter", ";", "--null-value", "NA") == "a;b\n1;NA\n"


def test_a_message_prints_once_under_a_launcher(rankfold):
    done = rankfold.run("sql", "--nothing", ranks=3)
    assert done.returncode == 2 and done.stderr.count("unknown option") == 1


@pytest.mark.parametrize("rank, speaks", [(0, True), (1, False)])
def test_tasks_that_mpi_cannot_see_do_not_run_as_lone_copies(rankfold, rank, speaks):
    done = rankfold.run("sql", "SELECT 1", env={"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": str(rank)})
    assert (done.returncode, done.stdout) == (1, "")
    assert ("--mpi=pmix" in done.stderr) == speaks


def test_the_example_job(rankfold):
    done = rankfold.run("run", rankfold.root / "jobs/examples/sales_growth.yaml", ranks=4)
    assert done.stdout == DEMO_RESULT, done.stderr


def test_every_example_job_passes_its_check(rankfold):
    for job in (rankfold.root / "jobs/examples").glob("*.yaml"):
        done = rankfold.run("submit", "--dry-run", job)
        assert done.returncode == 0, done.stderr


def test_a_descriptor_s_paths_start_from_its_folder(rankfold):
    rankfold.write("job/in/b.csv", "1;x\n2;y\n")
    job = {
        "parameters": {"name": "a"},
        "tables": {"t": {"path": "in/${name}.csv", "header": False, "schema": "v BIGINT, k STRING"}},
        "query": "SELECT sum(v) AS s, NULL AS n FROM t",
        "output": {"path": "${name}.tsv", "null_value": "-"},
    }
    rankfold.write("job/j.json", json.dumps(job))
    assert rankfold.run("run", "job/j.json", "--set", "name=b").stderr == ""
    assert (rankfold.folder / "job/b.tsv").read_text() == "s\tn\n3\t-\n"
    assert rankfold.run("run", "job/j.json", "--set", "name=b", "--output", "-").stdout == "s,n\n3,-\n"


@pytest.mark.parametrize(
    "text, messages",
    [
        ("tables:\n  t: {path: a.csv, delimeter: x}\nquery: SELECT 1", ["j.yaml:2:", "delimiter"]),
        ("streams:\n  s: {path: a.csv, folow: true}\nquery: SELECT 1", ["j.yaml:2:", "folow"]),
        ("tables:\n  t: ${day}.csv\nquery: SELECT 1", ["j.yaml:2:", "day"]),
        ("name: j\nplugins: [none.so]\nquery: SELECT 1", ["j.yaml:2:", "none.so"]),
        ("name: j\nquery: |\n  SELECT 1,\n    nothing", ["j.yaml:4", "nothing"]),
        ("query: SELECT 1 -- one\n  WHERE false", ["j.yaml:1:", "query: |"]),
        ("query: >\n  SELECT 1 -- one\n  WHERE false", ["j.yaml:1:", "query: |"]),
        ("query: >-\n  SELECT '\\'' -- one\n  WHERE false\nname: j", ["j.yaml:1:", "query: |"]),
        ("tables:\n  a: &a {path: a.csv}\n  b: {<<: *a}\nquery: SELECT 1", ["j.yaml:3:", "merge key"]),
        ("query: SELECT 1\ncheckpoint: ''", ["j.yaml:2:", "empty"]),
    ],
)
def test_a_descriptor_s_faults_give_their_line(rankfold, text, messages):
    rankfold.write("j.yaml", text)
    done = rankfold.run("run", "j.yaml")
    assert done.returncode == 1 and all(message in done.stderr for message in messages), done.stderr


@pytest.mark.parametrize(
    "query", ["SELECT '--' AS a -- one", ">\n  SELECT '--' AS a -- one", ">\n  SELECT '--'\n  AS a",
              "|\n  SELECT '--' -- one\n  AS a"]
)
def test_comments_that_hide_nothing(rankfold, query):
    rankfold.write("job/j.yaml", f"query: {query}\noutput: '-'")
    assert rankfold.run("run", "job/j.yaml").stdout == "a\n--\n"


def test_json_escapes(rankfold):
    text = "\U0001f600é\U0010ffff\\ud83d\\ude00\\\U00010000"
    rankfold.write("j.json", json.dumps({"parameters": {"a": text}, "query": "SELECT :a AS a"}))
    assert rankfold.run("run", "j.json").stdout == f"a\n{text}\n"


def test_a_mistyped_parameter_does_not_leave_a_default_in_place(rankfold):
    rankfold.write("j.yaml", "parameters: {first_day: 1}\nquery: SELECT :first_day")
    assert "--set day " in rankfold.run("run", "j.yaml", "--set", "day=2").stderr
    assert rankfold.run("run", "j.yaml", "--set", "first_day=2").stderr == ""
    rankfold.write("j.yaml", "parameters: {first_day: 1}\nquery: SELECT :first_day AS day")
    done = rankfold.run("run", "j.yaml", "--set", "day=2")
    assert (done.returncode, done.stdout) == (1, "") and "first_day" in done.stderr
    done = rankfold.run("run", "j.yaml", "--set", "day=2", "--set", "first_day=3")
    assert done.stdout == "day\n3\n" and "--set day has no effect" in done.stderr


def test_standard_streams_that_cannot_be_written(rankfold):
    def status(redirection, *args):
        command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *rankfold.command(*args)]
        return subprocess.run(command, cwd=rankfold.folder, env=rankfold.env, capture_output=True).returncode

    rankfold.write("j.yaml", "query: SELECT 1")
    assert status(">/dev/full", "submit", "--dry-run", "j.yaml") == 1
    rankfold.write("t.csv", "v\n1\n2,3\n")
    query = "SELECT v FROM read_csv('t.csv', on_error => 'skip', delimiter => ',', schema => 'v BIGINT')"
    assert status("2>&-", "sql", "--stats", "--output", "out.csv", query) == 0
    assert (rankfold.folder / "out.csv").read_text() == "v\n1\n"


def test_completion(rankfold):
    def complete(*words):
        script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _rankfold "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
        command = ["bash", "-c", script, rankfold.root / "packaging/rankfold.bash", rankfold.binary, *words]
        return subprocess.run(command, capture_output=True, text=True).stdout.split()

    assert complete("s") == ["sql", "submit", "shell"]
    assert complete("run", "--me") == ["--memory", "--merge"]
    assert complete("run", "--format", "t") == ["tsv", "table"]
