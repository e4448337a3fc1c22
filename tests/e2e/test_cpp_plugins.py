"""A C++ class as an aggregate, through rankfold.hpp."""

import json
import re
from collections import Counter

import pytest


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return str(tmp_path_factory.mktemp("home"))


@pytest.fixture
def classes(rankfold, home):
    """The options that load the classes, which are compiled once."""
    rankfold.env["RANKFOLD_HOME"] = home
    return ["--load", rankfold.root / "tests/plugins/sources/classes.cpp"]


pytestmark = pytest.mark.unsanitized


def test_classes_work_on_several_ranks(rankfold, classes):
    numbers = [None if i % 7 == 0 else i * 37 % 101 - 50 for i in range(3000)]
    rankfold.write("t.csv", "s,n\n" + "".join(f"w{i % 9},{'' if n is None else n}\n" for i, n in enumerate(numbers)))
    known = [n for n in numbers if n is not None]
    for ranks in (1, 3):
        [row] = rankfold.rows("SELECT span(n), kinds(s, n), span(n) FILTER (WHERE n > 99) FROM 't.csv'", *classes,
                              "-n", ranks)
        assert json.loads(row[0]) == {"least": min(known), "greatest": max(known)} and row[2] == ""
        assert json.loads(row[1]) == {"pairs": 3000, "top": max(known), "nulls": numbers.count(None),
                                      "positive": sum(n > 0 for n in known)}


def test_every_object_is_destroyed(rankfold, classes):
    lives = rankfold.folder / "lives"
    for last, status in [(1, 0), (-1, 1)]:
        rankfold.write("t.csv", "k,n\n" + "".join(f"{i % 50},2\n" for i in range(900)) + f"0,{last}\n")
        lives.write_text("")
        done = rankfold.run("sql", *classes, "-n", 1 if status else 2, "SELECT k, mortal(n) FROM 't.csv' GROUP BY k",
                            env={"LIVES": str(lives)})
        events = Counter(lives.read_text().split())
        assert done.returncode == status and events["made"] == events["destroyed"] >= 50, done.stderr


def test_memory_is_counted(rankfold, classes):
    rankfold.write("t.csv", "k,n\n" + "".join(f"{i // 2},3000\n" for i in range(60000)))
    query = "SELECT sum(size) FROM (SELECT mortal(n) AS size FROM 't.csv' GROUP BY k)"
    done = rankfold.run("sql", *classes, "-n", 1, "--memory", "64M", "--stats", query)
    assert done.stdout.split()[1] == "180000000" and "spill" in done.stderr, done.stderr
    assert "out of memory" in rankfold.error("SELECT mortal(n) FROM 't.csv'", *classes, "-n", 1, "--memory", "64M")


def test_exceptions_and_wrong_types_are_errors(rankfold, classes):
    rankfold.write("t.csv", "n\n1\n-1\n")
    message = rankfold.error("SELECT mortal(n) FROM 't.csv'", *classes)
    assert "mortal: a negative size" in message and "t.csv:3" in message
    assert "no std::exception" in rankfold.run("check", classes[1], "--call", "mortal(13)").stdout
    assert "parameters of its `update`" in rankfold.error("SELECT mistyped(1)", *classes)
    assert "what its `evaluate` returns" in rankfold.error("SELECT misreturned(1)", *classes)


def test_a_class_is_checked(rankfold, classes):
    done = rankfold.run("check", classes[1], "forgetful")
    assert done.returncode == 1 and "does not survive serialize" in done.stdout


@pytest.mark.full
def test_a_class_s_lines_are_traced(rankfold, classes):
    done = rankfold.run("check", classes[1], "kinds", "--seconds", 1)
    assert done.returncode == 0 and "lines: all" in done.stdout, done.stdout


def test_the_example_counts_texts(rankfold):
    rankfold.write("t.csv", "s\n" + "b\na\nc\nb\n" * 100)
    [[top]] = rankfold.rows("SELECT most_common(s, 2) FROM 't.csv'", "--load", rankfold.plugin("most_common"), "-n", 2)
    assert json.loads(top) == [{"text": "b", "count": 200}, {"text": "a", "count": 100}]
    assert "k must be" in rankfold.error("SELECT most_common('a', 0)", "--load", rankfold.plugin("most_common"))


@pytest.mark.full
def test_the_manual_s_class_works(rankfold):
    [source] = re.findall(r"```cpp\n(.*?)```", (rankfold.root / "docs/plugins.md").read_text(), re.DOTALL)
    rankfold.write("distinct.cpp", source)
    query = "SELECT distinct_texts(s) FROM VALUES ('a'), ('b'), ('a') t(s)"
    assert rankfold.rows(query, "--load", "distinct.cpp") == [["2"]]
    assert "lines: all" in rankfold.run("check", "distinct.cpp", "--seconds", 0.3).stdout
