"""Reduce, exchange and spill against exact arithmetic, on many rank counts."""

import gzip
import json
import math
import random
import re
from collections import defaultdict
from fractions import Fraction

import pytest

EVERYTHING = """count(*), sum(x), avg(x), var_samp(x), first(n), last(n), collect_list(n), list_median(x), median(x),
    count(DISTINCT word), sum(DISTINCT n) FILTER (WHERE x > 0), collect_list(DISTINCT word), max(word)"""
WITHOUT_ORDERED_DISTINCT = EVERYTHING.replace("collect_list(DISTINCT word), ", "")


def random_rows(seed, count, keys):
    draw = random.Random(seed)
    for _ in range(count):
        key = draw.randrange(keys)
        yield (
            "k" * (key % 5 * 9) + str(key),
            draw.uniform(-1, 1) * 10 ** draw.choice([0, 0, 0, 9, -30, 60]),
            draw.randrange(50),
            "w" * draw.randrange(1, 40, 6),
        )


def as_csv(rows):
    return "k,x,n,word\n" + "".join(f"{k},{x!r},{n},{word}\n" for k, x, n, word in rows)


def median(values):
    ordered = sorted(values)
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def check_group(cells, rows, calls):
    _, xs, ns, words = zip(*rows)
    total = sum(map(Fraction, xs))
    cells = list(cells)
    variance = cells.pop(3)
    if len(xs) > 1:
        squares = sum(Fraction(x) ** 2 for x in xs)
        assert math.isclose(float(variance), (squares - total**2 / len(xs)) / (len(xs) - 1), rel_tol=1e-15)
    positive = {n for x, n in zip(xs, ns) if x > 0}
    expected = [len(xs), float(total), float(total / len(xs)), ns[0], ns[-1], list(ns), median(xs), median(xs)]
    expected += [len(set(words)), sum(positive) if positive else None]
    expected += [list(dict.fromkeys(words))] if calls == EVERYTHING else []
    assert [json.loads(cell) if cell else None for cell in cells[:-1]] == expected
    assert cells[-1] == max(words)


def check_groups(result, rows, calls):
    groups = defaultdict(list)
    for row in rows:
        groups[row[0]].append(row)
    assert sorted(key for key, *_ in result) == sorted(groups)
    for key, *cells in result:
        check_group(cells, groups[key], calls)


def stat(done, name):
    assert done.returncode == 0, done.stderr
    return re.search(rf"^{name}:? +(.*)$", done.stderr, re.MULTILINE)[1]


@pytest.mark.parametrize(
    "ranks", [n if n in (1, 2, 5, 16) else pytest.param(n, marks=pytest.mark.full) for n in range(1, 17)]
)
@pytest.mark.parametrize("merge", ["reduce", "exchange"])
def test_every_strategy_gives_the_exact_answer(rankfold, ranks, merge):
    rows = list(random_rows(1, 3000, 200))
    rankfold.write("t.csv", as_csv(rows))
    selects = [f"SELECT k, {calls} FROM 't.csv' GROUP BY k" for calls in (WITHOUT_ORDERED_DISTINCT, EVERYTHING)]
    script = ";".join([*selects, f"SELECT 'all', {WITHOUT_ORDERED_DISTINCT} FROM 't.csv'"])
    result = rankfold.rows(script, "--load", rankfold.plugin("list_median"), "--merge", merge, ranks=ranks)
    assert [row[0] for row in result[:200]] == sorted({row[0] for row in rows})
    check_groups(result[:200], rows, WITHOUT_ORDERED_DISTINCT)
    check_groups(result[201:401], rows, EVERYTHING)
    check_group(result[402][1:], rows, WITHOUT_ORDERED_DISTINCT)


@pytest.mark.parametrize("name, ranks", [("t.csv", 1), ("t.csv", 3), ("t.csv.gz", 2)])
def test_spilling_changes_no_bit(rankfold, name, ranks):
    text = as_csv(random_rows(2, 120_000, 40_000)).encode()
    rankfold.write(name, gzip.compress(text, 1) if name.endswith(".gz") else text)
    query = ["sql", "--load", rankfold.plugin("list_median"), "--stats", "--temp-dir", "spill"]
    query.append(f"SELECT k, {WITHOUT_ORDERED_DISTINCT} FROM '{name}' GROUP BY k")
    (rankfold.folder / "spill").mkdir()
    spilled = rankfold.run(*query, "--memory", "16M", ranks=ranks)
    assert int(stat(spilled, "spill").split()[-1]) > 0
    assert spilled.stdout == rankfold.run(*query).stdout
    assert not list((rankfold.folder / "spill").iterdir())


@pytest.mark.parametrize("ranks", [1, 2])
def test_keys_that_come_round_again_keep_their_order(rankfold, ranks):
    """The first lap skips the table, since no key repeats; later laps return to it."""
    keys, laps = 200_000, 6
    rankfold.write("t.csv", "k,lap\n" + "".join(f"{k},{lap}\n" for lap in range(laps) for k in range(keys)))
    inner = "SELECT k, listagg(CAST(lap AS STRING)) AS laps FROM 't.csv' GROUP BY k"
    outer = f"SELECT laps, count(*), sum(k), first(k), last(k) FROM ({inner}) GROUP BY laps"
    result = rankfold.rows(outer, ranks=ranks)
    assert result == [["012345", str(keys), str(keys * (keys - 1) // 2), "0", str(keys - 1)]]


@pytest.mark.unsanitized
def test_rows_of_keys_that_keep_repeating_stop_being_stored(rankfold):
    rows = 24_000_000
    rankfold.sql(f"SELECT pmod(xxhash64(id), 400000) * 1000003 AS k FROM range({rows})", "-o", "t.parquet")
    done = rankfold.run("sql", "--stats", "SELECT count(DISTINCT k) AS n FROM 't.parquet'", ranks=2)
    assert done.stdout == "n\n400000\n"
    assert int(stat(done, "serialize").split()[-1]) < 2 * rows, "a key takes 5 bytes"


@pytest.mark.parametrize("ranks", [2, 3, 7])
def test_merge_runs_inside_the_mpi_op_once_for_each_further_rank(rankfold, ranks):
    rankfold.write("t.csv", "v\n1\n2\n")
    load = ["--load", rankfold.plugin("merge_probes")]
    assert rankfold.rows("SELECT merges_inside_mpi(v) FROM 't.csv'", *load, ranks=ranks) == [[str(ranks - 1)]]


@pytest.mark.parametrize("merge", ["reduce", "exchange"])
def test_an_error_in_merge_is_reported_once(rankfold, merge):
    rankfold.write("t.csv", "v\n" + "1\n" * 100)
    options = ["--load", rankfold.plugin("merge_probes"), "--merge", merge]
    message = rankfold.error("SELECT failing_merge(v) FROM 't.csv'", *options, ranks=5)
    assert message.count("failing_merge: will not merge") == 1


def test_a_frame_that_proves_too_small_is_sent_again(rankfold):
    rankfold.write("t.csv", "k\n" + "".join(f"{k}\n" for k in range(20_000)))
    query = "SELECT listagg(k, ' ') AS all_k FROM 't.csv'"
    done = rankfold.run("sql", "--stats", "--merge", "reduce", query, ranks=5)
    assert stat(done, "merge:") == "reduce" and int(stat(done, "MPI_Op calls")) > 4
    assert done.stdout == "all_k\n" + " ".join(map(str, range(20_000))) + "\n"


def test_the_first_frame_holds_keys_that_differ_from_rank_to_rank(rankfold):
    rankfold.write("t.csv", "k\n" + "".join(f"{k}\n" for k in range(20_000)))
    query = "SELECT k, count(*) AS n FROM 't.csv' GROUP BY k"
    done = rankfold.run("sql", "--stats", "--merge", "reduce", query, ranks=5)
    assert stat(done, "merge:") == "reduce" and int(stat(done, "MPI_Op calls")) == 4
    assert done.stdout == "k,n\n" + "".join(f"{k},1\n" for k in range(20_000))


@pytest.mark.parametrize("ranks", [1, 3])
def test_percentiles_of_giant_groups_stay_spread(rankfold, ranks):
    draw = random.Random(3)
    shapes = {"ties": lambda: float(draw.randrange(3)), "wide": lambda: draw.gauss(0, 1) ** 41}
    rows = [(key, shape()) for _ in range(150_001) for key, shape in shapes.items()] + [("few", 2.5)]
    for part in range(3):  # a gzip stream cannot be stolen from, so each rank keeps a third of each group
        text = "k,x\n" + "".join(f"{k},{x!r}\n" for k, x in rows[part::3])
        rankfold.write(f"d/{part}.csv.gz", gzip.compress(text.encode(), 1))
    calls = "percentile(x, array(0.5, 0, 1, 0.25)), percentile_disc(0.25) WITHIN GROUP (ORDER BY x DESC)"
    query = f"SELECT k, {calls} FROM 'd' GROUP BY k"
    done = rankfold.run("sql", "--stats", "--format", "jsonl", query, ranks=ranks)
    assert ranks == 1 or int(stat(done, "send").split()[-1]) < len(rows) / 10
    results = [list(json.loads(line).values()) for line in done.stdout.splitlines()]
    assert [key for key, *_ in results] == ["few", "ties", "wide"]
    for key, quantiles, discrete in results:
        ordered = sorted(x for k, x in rows if k == key)
        last = len(ordered) - 1
        assert quantiles == [ordered[last // 2], ordered[0], ordered[last], ordered[last // 4]]
        assert discrete == ordered[last - last // 4]


def test_a_buffer_that_cannot_fit_names_its_function(rankfold):
    rankfold.write("t.csv", "v\n" + "1\n" * 4_000_000)
    options = ["--load", rankfold.plugin("list_median"), "--memory", "16M", "-n", "1"]
    assert "list_median" in rankfold.error("SELECT list_median(v) FROM 't.csv'", *options)


@pytest.mark.full
def test_more_than_2_gib_between_two_ranks(rankfold):
    rankfold.write("t.csv", "v\n" + "1\n" * 1_100_000)
    options = ["--load", rankfold.plugin("merge_probes"), "--memory", "10G", "--stats"]
    done = rankfold.run("sql", *options, "SELECT bulky_count(v) AS n FROM 't.csv'", ranks=2, timeout=600)
    assert int(stat(done, "send").split()[-1]) > 2**31
    assert done.stdout == "n\n1100000\n"


KEY_TYPES = {
    "n % 3 = 0": 2,
    "n": 500,
    "n / 8": 500,
    "CAST(n AS DECIMAL(9,2))": 500,
    "CAST(n AS DECIMAL(38,30))": 500,
    "repeat('x', n)": 500,
    "DATE '2015-01-01' + CAST(n AS INT)": 500,
    "n * INTERVAL 1 HOUR": 500,
    "array(n, 1)": 500,
    "named_struct('n', CAST(n AS DECIMAL(9,2)))": 500,
}


@pytest.mark.parametrize("options", [[], ["-n", 3, "--merge", "exchange"]])
def test_every_type_is_a_key_in_rows_of_odd_and_even_width(rankfold, options):
    rankfold.write("t.csv", "n\n" + "".join(f"{n % 500}\n" for n in range(1000)))
    selects = [
        f"SELECT count(DISTINCT k), count(*), max(c) FROM (SELECT if(n = 499, NULL, {key}) AS k, {call} AS c"
        " FROM 't.csv' GROUP BY 1)"
        for key in KEY_TYPES
        for call in ("sign(count(*))", "sign(count(*) + count(n))")
    ]
    result = rankfold.rows(";".join(selects), *options)[::2]
    distinct = [min(count, 499) for count in KEY_TYPES.values() for _ in range(2)]
    assert result == [[str(count), str(count + 1), "1.0"] for count in distinct]


@pytest.mark.parametrize("options", [[], ["-n", 3], ["-n", 2, "--memory", "16M"]])
def test_a_cube_is_the_union_of_its_sets(rankfold, options):
    rankfold.write("t.csv", as_csv(random_rows(4, 40_000, 9000)))
    calls = "count(*), sum(x), percentile(x, 0.5, 1), count(DISTINCT word), max(word), sum(n) FILTER (WHERE x > 0)"
    source = "(SELECT nullif(k, '0') AS k, nullif(CAST(n AS DECIMAL(9,2)), 7) AS n, x, word FROM 't.csv')"
    cube = rankfold.rows(f"SELECT k, n, grouping_id(), {calls} FROM {source} GROUP BY CUBE(k, n)", *options)
    sets = [("k, n", "GROUP BY k, n"), ("k, NULL", "GROUP BY k"), ("NULL, n", "GROUP BY n"), ("NULL, NULL", "")]
    union = [f"SELECT {keys}, {bits}, {calls} FROM {source} {by}" for bits, (keys, by) in enumerate(sets)]
    assert sorted(cube) == sorted(rankfold.rows(" UNION ALL ".join(union)))


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_frequency_counts_as_that_many_rows(rankfold, ranks):
    rows = [(f"k{n % 7}", x, n % 4, word) for _, x, n, word in random_rows(5, 500, 1)]
    rankfold.write("t.csv", as_csv(rows))
    rankfold.write("repeated.csv", as_csv(row for row in rows for _ in range(row[2])))
    query = "SELECT k, percentile(x, 0.3{0}), percentile(x, array(1, 0, 0.77){0}) FROM '{1}' GROUP BY k"
    counted = rankfold.rows(query.format(", n", "t.csv"), "-n", ranks)
    assert counted == rankfold.rows(query.format("", "repeated.csv"))


def test_frequencies_may_be_huge_but_not_negative(rankfold):
    query = "SELECT percentile(v, array(0, 0.5, 1), n) FROM VALUES (1, 1), (2, {}), (3, 1), (4, 0) AS t(v, n)"
    assert rankfold.rows(query.format(10**15)) == [["[1.0,2.0,3.0]"]]
    assert "negative" in rankfold.error(query.format(-1))
    assert "overflows" in rankfold.error(query.format(2**63 - 1))


def test_percentiles_of_intervals_are_intervals(rankfold):
    calls = "median(n * INTERVAL 1 HOUR) = INTERVAL 150 MINUTES, percentile(n * INTERVAL 1 MONTH, array(0.5))[0]"
    query = f"SELECT {calls} = INTERVAL 2 MONTHS FROM VALUES (-1), (2), (3), (9) AS t(n)"
    assert rankfold.rows(query) == [["true", "true"]]


def rows_within_16_mib(rankfold, query, ranks):
    done = rankfold.run("sql", "--stats", "--no-header", "--memory", "16M", "-n", ranks, query)
    assert float(stat(done, "peak memory of a rank").split()[0]) < 16 * 1.25
    return done.stdout.splitlines()


def test_long_lists_are_evaluated_a_few_at_a_time(rankfold):
    rankfold.write("t.csv", "k\n" + "".join(f"{k}\n" for k in range(100)) * 4000)
    query = "SELECT k, size(collect_list(k)) FROM 't.csv' GROUP BY k"
    assert rows_within_16_mib(rankfold, query, 1) == [f"{k},4000" for k in range(100)]


def test_many_distinct_counts_share_the_limit(rankfold):
    rankfold.write("t.csv", "v\n" + "".join(f"{v}\n" for v in range(150_000)))
    calls = ", ".join(f"count(DISTINCT v + {n})" for n in range(10))
    assert rows_within_16_mib(rankfold, f"SELECT {calls} FROM 't.csv'", 1) == [",".join(["150000"] * 10)]


def test_ranks_take_turns_to_send_large_buffers_to_one_owner(rankfold):
    rankfold.write("t.csv", "v\n" + "".join(f"{v}\n" for v in range(60_000)) * 12)
    query = "SELECT collect_set(v) = sequence(0, 59999) FROM 't.csv'"
    assert rows_within_16_mib(rankfold, query, 12) == ["true"]


def test_a_set_that_outgrows_memory_is_not_updated_again(rankfold):
    rankfold.write("t.csv", "v\n" + "".join(f"{v}\n" for v in range(600_000)))
    script = "SELECT size(collect_set(repeat('x', {}) || v)) FROM 't.csv'"
    for padding in range(0, 80, 8):  # either the values or their index may be the first not to fit
        assert "collect_set: out of memory" in rankfold.error(script.format(padding), "--memory", "16M", "-n", 1)


@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_the_shuffle_keeps_order_and_its_limit_under_skew(rankfold, ranks):
    rankfold.binary = rankfold.build / "tests/shuffles"
    done = rankfold.run(ranks=ranks)
    assert (done.returncode, done.stdout) == (0, f"{ranks} ranks agree\n"), done.stderr


def test_large_buffers_are_not_held_twice_on_their_way(rankfold):
    groups, rows = 2000, 9_000_000
    rankfold.write("t.csv", "k\n" + "".join(f"{k}\n" for k in range(groups)))
    table = f"'t.csv' JOIN range({rows // groups}) ON true"
    query = f"SELECT (k + id) % {groups} AS g, median(id * 1e0) FROM {table} GROUP BY g"
    done = rankfold.run("sql", "--stats", "--no-header", "--merge", "exchange", query, ranks=3)
    assert done.stdout == "".join(f"{g},{(rows // groups - 1) / 2}\n" for g in range(groups)), done.stderr
    peak = float(re.search(r"peak memory of a rank: ([\d.]+)", done.stderr)[1])
    assert peak < 1.9 * 8 * rows / 2**20
