"""Every built-in aggregate prints the same on any rank count, spilled or not, resumed or not."""

import random

import pytest

ONE_COLUMN = """
    any_value approx_count_distinct avg collect_list collect_set count first kurtosis last max median min mode
    skewness stddev_pop stddev_samp sum try_avg try_sum var_pop var_samp
""".split()
TWO_COLUMNS = """
    corr covar_pop covar_samp max_by min_by regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx
    regr_sxy regr_syy
""".split()
CALLS = [
    *(f"{name}({column})" for name in ONE_COLUMN for column in "xn"),
    *(f"{name}(x, n)" for name in TWO_COLUMNS),
    "histogram_numeric(x, 4)",
    *(f"{name}(x, 0.3)" for name in ["approx_percentile", "percentile", "percentile_cont", "percentile_disc"]),
    *(f"{name}(n)" for name in ["bit_and", "bit_or", "bit_xor", "listagg"]),
    *(f"{name}(x > 0)" for name in ["bool_and", "bool_or", "count_if"]),
]
SYNONYMS = """
    array_agg string_agg mean variance stddev std every some any first_value last_value percentile_approx
""".split()


def test_every_aggregate_is_tried(rankfold):
    names = {name for name, in rankfold.rows("SELECT name FROM system.functions WHERE kind = 'aggregate'")}
    assert names == {call.split("(")[0] for call in CALLS} | set(SYNONYMS)


@pytest.mark.parametrize("groups", [1, 12000])
def test_same_bits(rankfold, groups):
    r = random.Random(groups)
    values = [lambda: r.uniform(-1, 1) * 10.0 ** r.randrange(-9, 9), lambda: r.choice([0.0, -0.0, 0.1, ""])]
    rows = (f"{r.randrange(groups)},{r.choice(values)()},{r.randrange(-2**40, 2**40)}\n" for _ in range(30000))
    rankfold.write("t.csv", "k,x,n\n" + "".join(rows))
    query = f"SELECT {', '.join(CALLS)} FROM 't.csv' GROUP BY k ORDER BY k"
    expected = rankfold.sql(query, "-n", 1)
    saved = ["--checkpoint", "saved"]
    for options in (["-n", 5], ["-n", 2, "--memory", "32M"], ["-n", 3, *saved], ["-n", 2, *saved]):
        is_same = rankfold.sql(query, *options) == expected
        assert is_same, options
