"""A hint never leads to another answer than the one that was asked for."""

import pytest


@pytest.mark.unsanitized
def test_each_of_sparks_functions_is_known_or_named_as_not_supported(rankfold):
    spark = set((rankfold.root / "tests/spark/expected/functions.txt").read_text().split())
    syntax = {"and", "between", "case", "cast", "extract", "or", "when"}
    for name in sorted(spark - syntax - {name for name, in rankfold.rows("SELECT name FROM system.functions")}):
        message = rankfold.error(f"SELECT `{name}`(1)")
        assert f"Spark's function {name} is not supported" in message and "did you mean" not in message


@pytest.mark.parametrize(
    "name, engine", [("XPATH", "Spark"), ("ngrams", "Hive"), ("ndv", "Impala"), ("sha256", "Flink")]
)
def test_the_engine_that_has_a_function_is_named(rankfold, name, engine):
    assert f"{engine}'s function {name} is not supported" in rankfold.error(f"SELECT {name}('a')")


@pytest.mark.parametrize("name", ["sem", "mad", "log3", "argmax", "array_mean", "var", "sun"])
def test_another_function_is_not_suggested(rankfold, name):
    message = rankfold.error(f"SELECT {name}(1)")
    assert "unknown function" in message and "did you mean" not in message


@pytest.mark.parametrize("slip, name", [("cuont", "count"), ("stdev", "stddev"), ("avh", "avg"), ("medien", "median")])
def test_a_slip_of_typing_is_corrected(rankfold, slip, name):
    assert f"did you mean {name}?" in rankfold.error(f"SELECT {slip}(1)")
