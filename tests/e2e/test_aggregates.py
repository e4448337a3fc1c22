"""The built-in aggregates, against exact arithmetic."""

import bisect
import json
import math
import random
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction

import pytest

DOUBLES = {
    "cents": lambda r: r.randrange(-10**6, 10**6) / 100,
    "offset": lambda r: 3e9 + r.random(),
    "spread": lambda r: r.uniform(-1, 1) * 10.0 ** r.randrange(-30, 30),
    "extreme": lambda r: r.choice([0.0, 1.0, r.uniform(-1, 1) * 2.0 ** r.randrange(-1074, 1024)]),
    "constant": lambda r: 0.1,
}
INTEGERS = {
    "small": lambda r: r.randrange(-100, 100),
    "near_the_fast_limit": lambda r: r.choice([-1, 1]) * r.randrange(2**30 - 9, 2**30 + 2),
    "huge": lambda r: r.randrange(-2**63, 2**63),
}


def write_table(rankfold, header, rows):
    rankfold.write("t.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")


def rounded(fraction):
    try:
        return float(fraction)
    except OverflowError:
        return math.inf if fraction > 0 else -math.inf


def root(fraction):
    """The square root of the rounded fraction, even where a double could not hold that."""
    half = (fraction.numerator.bit_length() - fraction.denominator.bit_length()) // 2
    return rounded(Fraction(math.sqrt(fraction / Fraction(4) ** half)) * Fraction(2) ** half)


def statistics(pairs):
    ys, xs = ([Fraction(value) for value in column] for column in zip(*pairs))
    n, mean_y, mean_x = len(xs), sum(ys) / len(ys), sum(xs) / len(xs)
    xx, yy = sum((x - mean_x) ** 2 for x in xs), sum((y - mean_y) ** 2 for y in ys)
    xy = sum((x - mean_x) * (y - mean_y) for x, y in zip(xs, ys))
    doubles = [Fraction(float(x)) for x in xs]  # skewness and kurtosis take DOUBLE
    mean = sum(doubles) / n
    m2, m3, m4 = (sum((x - mean) ** power for x in doubles) for power in (2, 3, 4))
    return {
        "skewness(x)": root(n * m3**2 / m2**3) * (-1 if m3 < 0 else 1) if m2 else None,
        "kurtosis(x)": rounded(n * m4 / m2**2 - 3) if m2 else None,
        "avg(x)": rounded(mean_x),
        "var_pop(x)": rounded(xx / n),
        "var_samp(x)": rounded(xx / (n - 1)) if n > 1 else None,
        "stddev_pop(x)": root(xx / n),
        "stddev_samp(x)": root(xx / (n - 1)) if n > 1 else None,
        "covar_pop(y, x)": rounded(xy / n),
        "covar_samp(y, x)": rounded(xy / (n - 1)) if n > 1 else None,
        "corr(y, x)": root(xy * xy / (xx * yy)) * (-1 if xy < 0 else 1) if xx and yy else None,
        "regr_avgx(y, x)": rounded(mean_x),
        "regr_avgy(y, x)": rounded(mean_y),
        "regr_sxx(y, x)": rounded(xx),
        "regr_syy(y, x)": rounded(yy),
        "regr_sxy(y, x)": rounded(xy),
        "regr_slope(y, x)": rounded(xy / xx) if xx else None,
        "regr_intercept(y, x)": rounded(mean_y - xy / xx * mean_x) if xx else None,
        "regr_r2(y, x)": (rounded(xy * xy / (xx * yy)) if yy else 1.0) if xx else None,
    } | ({"sum(x)": rounded(sum(xs))} if isinstance(pairs[0][1], float) else {})


@pytest.mark.parametrize("shape", [*DOUBLES, *INTEGERS])
def test_sums_and_moments_are_correctly_rounded_on_any_rank_count(rankfold, shape):
    r, draw = random.Random(shape), (DOUBLES | INTEGERS)[shape]
    keys = [key for key, size in enumerate([1, 2, 2, 3, 4, 7, 40, 640]) for _ in range(size)]
    r.shuffle(keys)
    rows = [(key, draw(r), draw(r)) for key in keys]
    write_table(rankfold, "k,y,x", rows)
    expected = [statistics([row[1:] for row in rows if row[0] == key]) for key in sorted(set(keys))]
    expected.append(statistics([row[1:] for row in rows]))
    calls = ", ".join(expected[0])
    query = f"SELECT {calls} FROM 't.csv' GROUP BY k; SELECT {calls} FROM 't.csv'"
    for ranks in (1, 5):
        found = rankfold.rows(query, "-n", ranks)
        del found[-2]  # the second header
        assert [dict(zip(expected[0], (float(c) if c else None for c in row))) for row in found] == expected


@pytest.mark.full
def test_sums_have_the_same_bits_on_1_to_16_ranks(rankfold):
    r = random.Random(1)
    values = [DOUBLES["spread"](r) for _ in range(20000)]
    write_table(rankfold, "x", zip(values))
    for ranks in range(1, 17):
        assert float(rankfold.rows("SELECT sum(x) FROM 't.csv'", "-n", ranks)[0][0]) == math.fsum(values)


def test_infinities_and_nan(rankfold):
    groups = [["inf", 1], ["-inf", 1], ["inf", "-inf"], ["nan", 1], [1.7e308, 1.7e308], [-0.0, 0.0]]
    write_table(rankfold, "k,x", [(key, x) for key, group in enumerate(groups) for x in group])
    assert rankfold.rows("SELECT sum(x), avg(x), var_pop(x), min(x), max(x) FROM 't.csv' GROUP BY k", "-n", 3) == [
        ["Infinity", "Infinity", "NaN", "1.0", "Infinity"],
        ["-Infinity", "-Infinity", "NaN", "-Infinity", "1.0"],
        ["NaN", "NaN", "NaN", "-Infinity", "Infinity"],
        ["NaN", "NaN", "NaN", "1.0", "NaN"],
        ["Infinity", "1.7e+308", "0.0", "1.7e+308", "1.7e+308"],
        ["0.0", "0.0", "0.0", "-0.0", "0.0"],
    ]


@pytest.mark.parametrize("precision, scale", [(9, 2), (30, 10), (38, 0), (38, 36)])
def test_decimal_totals_overflow_only_at_the_end(rankfold, precision, scale):
    r, limit = random.Random(precision), 10**precision
    groups = [[r.randrange(1 - limit, limit) for _ in range(r.randrange(1, 9))] for _ in range(100)]
    groups.append([limit - 1] * 9 + [1 - limit] * 9 + [5])
    with localcontext(prec=100):
        write_table(rankfold, "k,x", [(k, f"{Decimal(x).scaleb(-scale):f}") for k, g in enumerate(groups) for x in g])

        def cell(unscaled, more_digits, more_scale):
            places = min(scale + more_scale, 38)
            whole = unscaled.scaleb(places - scale).quantize(1, ROUND_HALF_UP)
            return f"{whole.scaleb(-places):f}" if abs(whole) < 10 ** min(precision + more_digits, 38) else ""

        expected = [[cell(Decimal(sum(g)), 10, 0), cell(Decimal(sum(g)) / len(g), 4, 4)] for g in groups]
    table = f"read_csv('t.csv', schema => 'x DECIMAL({precision},{scale})')"
    assert rankfold.rows(f"SELECT try_sum(x), try_avg(x) FROM {table} GROUP BY k", "-n", 3) == expected


def test_skewness_and_kurtosis_survive_a_large_offset(rankfold):
    r = random.Random(2)
    values = [1e12 + r.expovariate(1) for _ in range(2000)]
    write_table(rankfold, "x", zip(values))
    mean = sum(map(Fraction, values)) / len(values)
    m2, m3, m4 = (float(sum((Fraction(x) - mean) ** power for x in values) / len(values)) for power in (2, 3, 4))
    [found] = rankfold.rows("SELECT skewness(x), kurtosis(x) FROM 't.csv'", "-n", 4)
    assert list(map(float, found)) == pytest.approx([m3 / m2**1.5, m4 / m2**2 - 3], rel=1e-12)


def test_collections_and_ties_follow_input_order(rankfold):
    r = random.Random(3)
    rows = [(r.randrange(3), "w" * r.randrange(1, 30) + str(r.randrange(9)), r.randrange(9)) for _ in range(3000)]
    write_table(rankfold, "k,s,n", rows)
    calls = "collect_list(s), collect_set(s), listagg(s, '/'), mode(s), min_by(s, n), max_by(s, n), min(s), last(s)"
    for key, found in enumerate(rankfold.rows(f"SELECT {calls} FROM 't.csv' GROUP BY k", "-n", 4)):
        group = [row for row in rows if row[0] == key]
        texts = [row[1] for row in group]
        assert [json.loads(found[0]), json.loads(found[1]), *found[2:]] == [
            texts,
            list(dict.fromkeys(texts)),
            "/".join(texts),
            Counter(texts).most_common(1)[0][0],
            min(group, key=lambda row: row[2])[1],
            max(group, key=lambda row: row[2])[1],
            min(texts),
            texts[-1],
        ]


def in_any_order(rankfold, header, rows, query):
    write_table(rankfold, header, rows)
    found = rankfold.rows(query, "-n", 1)
    write_table(rankfold, header, sorted(rows, reverse=True))
    assert rankfold.rows(query, "-n", 5) == found
    return found


def test_approx_count_distinct_keeps_its_error_bound(rankfold):
    sizes = [1, 100, 1024, 1025, 3000, 20000, 60000]
    rows = [(size, f"{size}-{i % size}") for size in sizes for i in range(size + 500)]
    found = in_any_order(rankfold, "k,s", rows, "SELECT approx_count_distinct(s) FROM 't.csv' GROUP BY k")
    for size, [estimate] in zip(sizes, found, strict=True):
        assert int(estimate) == pytest.approx(size, rel=0 if size <= 1024 else 3 * 0.0081)


def test_approx_percentile_keeps_its_error_bound(rankfold):
    r, fractions = random.Random(4), [0, 0.001, 0.25, 0.5, 0.9, 0.999, 1]
    groups = [
        [r.gauss(0, 1) for _ in range(10000)],
        [r.lognormvariate(0, 3) for _ in range(45000)],
        [1.7e15 + r.randrange(10**6) for _ in range(45000)],
    ]
    query = f"SELECT approx_percentile(x, array({str(fractions)[1:-1]})) FROM 't.csv' GROUP BY k"
    found = in_any_order(rankfold, "k,x", [(k, x) for k, group in enumerate(groups) for x in group], query)
    for values, [cell] in zip(map(sorted, groups), found, strict=True):
        powers = len({math.frexp(x)[1] for x in values})
        for fraction, answer in zip(fractions, json.loads(cell), strict=True):
            place = max(math.ceil(fraction * len(values)), 1) - 1
            assert answer == pytest.approx(values[place], rel=0 if len(values) <= 10000 else 2 * powers / 10000, abs=0)
            assert values[bisect.bisect_left(values, answer)] == answer
            assert abs(bisect.bisect_left(values, answer) - place) <= len(values) / 1000


@pytest.mark.parametrize("call", ["collect_list(repeat(s, 1000))", "hoarder(1)", "vector_sum(1, 40000000)"])
def test_a_buffer_that_cannot_fit_names_its_function(rankfold, call):
    rankfold.write("t.csv", "s\n" + "x\n" * 60000)
    plugins = ["--load", rankfold.plugin("mistakes"), "--load", rankfold.plugin("vector_sum")]
    message = rankfold.error(f"SELECT {call} FROM 't.csv'", "--memory", "32M", *plugins)
    assert call.split("(")[0] in message.splitlines()[0] and "--memory" in message


@pytest.mark.parametrize("weights", [[1, 2, 4, 8], [1e300, 1, 1e-300, -1e300]], ids=["flat", "wide_in_the_merge"])
def test_one_large_buffer(rankfold, weights):
    for index, weight in enumerate(weights):
        rankfold.write(f"parts/{index}.csv", f"x,w\n7,{weight:24.16e}\n")
    query = "SELECT weighted_histogram(x, w, 0, 5000, 5000)[7].weight FROM 'parts'"
    [[found]] = rankfold.rows(query, "--load", rankfold.plugin("weighted_histogram"), "-n", 4)
    assert float(found) == math.fsum(weights)
