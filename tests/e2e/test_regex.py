"""A regular expression gives what it gives in Java 17, or an error."""

import json
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "regex"))
import regex_cases  # noqa: E402


def literal(text):
    return "'" + "".join(c if c.isalnum() or c > "\xff" else f"\\u{ord(c):04x}" for c in text) + "'"


def query(case):
    pattern, subjects = literal(case["pattern"]), ", ".join(map(literal, case["subjects"]))
    replaced = f"regexp_replace(s, {pattern}, {literal(case['replacement'])})"
    answer = f"{replaced} || '=' || array_join(split(s, {pattern}), '/')"
    return f"SELECT collect_list({answer}) AS a FROM explode(array({subjects})) AS t(s)"


def answers(rankfold, cases):
    """Each case's answers, or its error as text. One process goes on until a case fails."""
    results, queries = [], list(map(query, cases))
    while len(results) < len(cases):
        script = rankfold.write("cases.sql", ";\n".join(queries[len(results):][:30]))
        done = rankfold.run("run", "--format", "jsonl", script)
        results += [json.loads(line)["a"] for line in done.stdout.split("\n")[:-1]]
        if done.returncode:
            assert done.returncode == 1 and "the regular expression" in done.stderr, done.stderr
            results.append(done.stderr)
    return results


def assert_agree(rankfold, cases, most_refused):
    refused, wrong = [], []
    for case, ours in zip(cases, answers(rankfold, cases), strict=True):
        if isinstance(ours, str):
            refused += [ours] * ("answers" in case)
        elif "error" in case:
            # Java cannot work out the length of every lookbehind that has one.
            wrong += [(case["pattern"], case["error"])] * ("obvious maximum length" not in case["error"])
        else:
            rows = zip(case["subjects"], case["answers"], ours, strict=True)
            wrong += [(case["pattern"], subject, java, own) for subject, java, own in rows if java != own][:1]
    assert not wrong, "\n".join(map(repr, wrong))
    assert len(refused) <= most_refused * len(cases), "".join(refused)


def recorded():
    return [json.loads(line) for line in regex_cases.RECORDED.read_text().split("\n")[:-1]]


def test_patterns_that_people_write(rankfold):
    cases = recorded()[: len(regex_cases.WRITTEN)]
    assert [case["pattern"] for case in cases if "answers" in case] == regex_cases.WRITTEN, "run regex_cases.py"
    assert_agree(rankfold, cases, most_refused=0)


def test_drawn_patterns(rankfold):
    assert_agree(rankfold, recorded()[len(regex_cases.WRITTEN):], most_refused=0.12)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(1, 5))
def test_drawn_patterns_against_a_jdk(rankfold, seed):
    assert_agree(rankfold, regex_cases.answered(regex_cases.drawn(seed, 5000)), most_refused=0.12)


@pytest.mark.parametrize("pattern", [r"\X", r"\N{DIGIT ONE}", r"\b{g}", "(?c)a", r"\p{InOgham}", r"\uD83D", "(^|a){2}"])
def test_what_cannot_follow_java_is_refused(rankfold, pattern):
    assert "not supported" in rankfold.error(f"SELECT 'a' RLIKE {literal(pattern)}")


@pytest.mark.parametrize("pattern", ["(?P<n>a)", r"a\K", "(?|a)", "(*ANY)a", "(?#a)", "a{,2}", r"\p{Han}", r"[\b]"])
def test_what_only_pcre_reads_is_refused(rankfold, pattern):
    assert "regular expression" in rankfold.error(f"SELECT 'a' RLIKE {literal(pattern)}")


def test_a_long_list_of_words_in_any_case(rankfold):
    words = "|".join(f"problem{n}" for n in range(1500))
    assert rankfold.rows(f"SELECT regexp_substr('a PROBLEM1499.', r'(?i)\\b({words})\\b')") == [["PROBLEM1499"]]


@pytest.mark.parametrize("pattern", ["^.*$", "(?s)^.*$", r"^[\s\S]*$", r"^[^\W_]+$", r"(?U)^\S+$", "(?i)^A+$"])
def test_a_long_text(rankfold, pattern):
    assert rankfold.rows(f"SELECT repeat('a', 5000000) RLIKE {literal(pattern)}") == [["true"]]
