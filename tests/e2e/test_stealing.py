"""Ranks that finish read for one that lags, and no result shows it.

The lagging rank would need seconds for its share, and the others need milliseconds for theirs.
"""

import gzip
import json
import math
import re

import pytest

COUNT = 60000
ROWS = [(f"k{n % 5}", n, math.sin(n) * 10 ** (n % 9)) for n in range(COUNT)]
HEADER = "k,n,x\n"
ORDERED = "SELECT k, first(late(n)), last(n), sum(x), hash(collect_list(n)) FROM {} GROUP BY k"


def lines_of(rows):
    return [f"{k},{n},{x!r}\n" for k, n, x in rows]


def write_csv(rankfold, changed=None):
    lines = lines_of(ROWS)
    for index, line in (changed or {}).items():
        lines[index] = line
    rankfold.write("t.csv", HEADER + "".join(lines))
    return "'t.csv'"


def write_json(rankfold):
    rankfold.write("t.jsonl", "".join(json.dumps({"k": k, "n": n, "x": x}) + "\n" for k, n, x in ROWS))
    return "'t.jsonl'"


def write_parquet(rankfold):
    rankfold.sql(f"SELECT * FROM {write_csv(rankfold)}", "-o", "t.parquet")
    return "'t.parquet'"


def write_gzip_files(rankfold):
    for first in range(0, COUNT, 500):
        text = HEADER + "".join(lines_of(ROWS[first : first + 500]))
        rankfold.write(f"d/{first:06}.csv.gz", gzip.compress(text.encode(), 1))
    return "'d'"


def write_gzip_members(rankfold):
    text = (HEADER + "".join(lines_of(ROWS))).encode()
    rankfold.write("t.csv.gz", b"".join(gzip.compress(text[i : i + 9000], 1) for i in range(0, len(text), 9000)))
    return "'t.csv.gz'"


def run_lagging(rankfold, query, *options, lagging=0, ranks=3, forked=False):
    """`lagging` may be None."""
    env = {"LAG_RANK": "first" if forked else str(lagging), "LAG_NANOSECONDS": str(30000 * ranks)}
    arguments = ["sql", "--stats", "--load", rankfold.plugin("lagging"), *options, query]
    if forked:
        return rankfold.run(*arguments, "-n", ranks, env=env)
    return rankfold.run(*arguments, ranks=ranks, env=env)


def stolen_output(rankfold, query, *options, **how):
    done = run_lagging(rankfold, query, *options, **how)
    assert done.returncode == 0, done.stderr
    assert re.search(r"ranges stolen from slower ranks: [1-9]", done.stderr), done.stderr
    return done.stdout


def output_alone(rankfold, query, *options):
    return rankfold.sql(query, "--load", rankfold.plugin("lagging"), "-n", 1, *options)


def in_full(*values):
    return [pytest.param(value, marks=pytest.mark.full) for value in values]


@pytest.mark.parametrize(
    "write", [write_parquet, write_gzip_members, *in_full(write_csv, write_json, write_gzip_files)]
)
def test_order_sensitive_aggregates_keep_their_bits_in_every_format(rankfold, write):
    query = ORDERED.format(write(rankfold))
    output = stolen_output(rankfold, query, lagging=1)
    assert output == output_alone(rankfold, query)
    for number, line in enumerate(output.splitlines()[1:]):
        key, first, last, total, _ = line.split(",")
        assert (int(first), int(last)) == (number, COUNT - 5 + number)
        assert float(total) == math.fsum(x for k, _, x in ROWS if k == key)


def test_a_forced_reduce_holds_when_a_rank_lags(rankfold):
    query = f"SELECT first(late(n)) AS a, last(n) AS z FROM {write_csv(rankfold)} WHERE n % 9 = 0"
    done = run_lagging(rankfold, query, "--merge", "reduce")
    assert "merge: reduce" in done.stderr and done.stdout == "a,z\n0,59994\n"


@pytest.mark.unsanitized
def test_forked_ranks_start_mpi_to_be_helped_and_rows_stay_in_order(rankfold):
    output = stolen_output(rankfold, f"SELECT late(n) AS n FROM {write_csv(rankfold)}", forked=True)
    assert output.split() == ["n", *map(str, range(COUNT))]


QUERIES = [
    "SELECT k, count(*), sum(late(n)), median(n), count(DISTINCT n % 99) FROM t GROUP BY k",
    "SELECT k, late(n) FROM t ORDER BY k",
    "SELECT a.n, b.m FROM (SELECT late(n) AS n, k FROM t) a RIGHT JOIN (VALUES ('k1', 1), ('z', 2)) b(k, m) USING (k)",
    "SELECT k, n FROM t WHERE late(n) % 7 = 0 ORDER BY k DESC LIMIT 3000",
    "SELECT late(n) FROM t UNION ALL SELECT -late(n) FROM t",
    "SELECT a.n, b.n FROM (SELECT late(n) AS n FROM t) a JOIN (SELECT late(n) AS n FROM t) b "
    "ON a.n % 30000 = b.n DIV 2",
    "WITH u AS (SELECT late(n) AS n FROM t WHERE late(n) % 3 = 0) SELECT * FROM u UNION ALL SELECT * FROM u",
    "SELECT n % 20000, collect_list(DISTINCT late(n) DIV 30000) FROM t GROUP BY 1 ORDER BY 1",
    "SELECT k, n % 2, sum(late(n)) FROM t GROUP BY ROLLUP (k, n % 2)",
    "SELECT first(late(n)), last(n) FROM t GROUP BY window(timestamp_seconds(n % 999), '100 seconds', '30 seconds')",
]


@pytest.mark.parametrize("query", [QUERIES[1], *in_full(QUERIES[0], *QUERIES[2:])], ids=QUERIES.index)
def test_operators_give_what_one_rank_does(rankfold, query):
    query = re.sub(r"FROM t\b", f"FROM {write_csv(rankfold)}", query)
    assert stolen_output(rankfold, query) == output_alone(rankfold, query)


@pytest.mark.full
@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet"])
@pytest.mark.parametrize("lagging", [0, 5, 11])
def test_files_are_written_in_order_by_more_ranks_than_neighbours(rankfold, name, lagging):
    query = f"SELECT late(n) AS n, repeat(k, 30) AS s FROM {write_csv(rankfold)}"
    stolen_output(rankfold, query, "-o", name, "--memory", "16M", lagging=lagging, ranks=12)
    assert rankfold.sql(f"SELECT n FROM '{name}'").split() == ["n", *map(str, range(COUNT))]


@pytest.mark.unsanitized
@pytest.mark.parametrize("write", [write_csv, *in_full(write_parquet, write_gzip_members)])
def test_a_plugin_that_rounds_repeats_its_bits_whoever_lags(rankfold, write):
    query = f"SELECT k, late_sum(x), last(n) FROM {write(rankfold)} GROUP BY k"
    undisturbed = run_lagging(rankfold, query, lagging=None)
    assert stolen_output(rankfold, query, lagging=0) == undisturbed.stdout == stolen_output(rankfold, query, lagging=2)
    assert "merge: reduce" in undisturbed.stderr
    assert undisturbed.stdout != output_alone(rankfold, query), "the plugin must round for this test to tell anything"
    for key, total, _ in (line.split(",") for line in undisturbed.stdout.splitlines()[1:]):
        assert float(total) == pytest.approx(math.fsum(x for k, _, x in ROWS if k == key), rel=1e-9)


@pytest.mark.full
def test_a_plugin_gets_the_same_batches_of_wide_rows_in_windows_whoever_lags(rankfold):
    lines = (f"{n},{x!r},{'w' * (n // 50 % 7 * 200)}\n" for _, n, x in ROWS[:30000])
    rankfold.write("t.csv", "n,x,w\n" + "".join(lines))
    query = "SELECT late_sum(x) FROM 't.csv' GROUP BY window(timestamp_seconds(n % 999), '100 seconds')"
    assert stolen_output(rankfold, query, lagging=0) == stolen_output(rankfold, query, lagging=1)


@pytest.mark.full
@pytest.mark.parametrize(
    "query",
    [
        "SELECT late_sum(s) FROM (SELECT n % 30000, sum(x + late(n)) AS s FROM {} GROUP BY 1)",
        "SELECT n % 9000, late_sum(x), count(DISTINCT k) FROM {} GROUP BY 1 ORDER BY 1",
        "SELECT late_sum(x) FROM (SELECT x, late(n) AS n FROM {} ORDER BY x) WHERE n >= 0",
    ],
)
def test_a_plugin_repeats_its_bits_above_other_operators(rankfold, query):
    query = query.format(write_csv(rankfold))
    outputs = [run_lagging(rankfold, query, lagging=rank) for rank in (None, 0, 1)]
    assert outputs[0].returncode == 0 and len({done.stdout for done in outputs}) == 1


@pytest.mark.full
def test_a_plugin_repeats_its_bits_where_blocks_are_dealt(rankfold):
    rankfold.write("t.csv.gz", gzip.compress((HEADER + "".join(lines_of(ROWS)) * 3).encode(), 1))
    outputs = [run_lagging(rankfold, "SELECT late_sum(x) FROM 't.csv.gz'", lagging=rank) for rank in (None, 0, 1)]
    assert outputs[0].returncode == 0 and len({done.stdout for done in outputs}) == 1


@pytest.mark.unsanitized
@pytest.mark.parametrize("write", [write_csv, *in_full(write_parquet)])
def test_a_checkpoint_of_stolen_ranges_resumes(rankfold, write):
    query = ORDERED.format(write(rankfold))
    expected = output_alone(rankfold, query)
    assert stolen_output(rankfold, query, "--checkpoint", "saved") == expected
    for piece in sorted(rankfold.folder.glob("saved/*/*.piece"))[::2]:
        piece.unlink()
    assert run_lagging(rankfold, query, "--checkpoint", "saved", lagging=1, ranks=2).stdout == expected
    again = run_lagging(rankfold, query, "--checkpoint", "saved", ranks=1)
    assert again.stdout == expected and "rows scanned: 0\n" in again.stderr


@pytest.mark.unsanitized
def test_the_earliest_fault_is_reported_though_a_thief_met_a_later_one(rankfold):
    table = write_csv(rankfold, {3000: "a,1\n", 15000: "b,1\n", 19000: "c,1\n"})
    done = run_lagging(rankfold, f"SELECT sum(late(n)) FROM {table}")
    assert done.returncode == 1 and "t.csv:3002: " in done.stderr


@pytest.mark.full
def test_a_thief_that_stops_leaves_no_earlier_fault_unseen(rankfold):
    """Only rank 0 is quick. Each other share ends in a fault, and the first grant may come from any."""
    for file in range(200):  # too small to be cut, so no chain of ranges shows a gap
        last = "7,7\n" if file % 40 == 38 and file > 40 else "777\n"
        rankfold.write(f"d/{file:03}.csv", "n\n" + "7\n" * 300 + last)
    env = {"LAG_RANK": "0", "LAG_OTHERS_NANOSECONDS": "50000"}
    query = "SELECT sum(late(n)) FROM 'd'"
    for _ in range(3):
        assert "078.csv:302: " in rankfold.error(query, "--load", rankfold.plugin("lagging"), ranks=5, env=env)


@pytest.mark.full
def test_a_thief_widens_a_column_and_skips_rows_in_order(rankfold):
    bad = {n: f"bad {n}\n" for n in range(7000, COUNT, 1000)}
    write_csv(rankfold, bad | {18500: "k0,18500,many\n"})
    table = "read_csv('t.csv', on_error => 'skip', rejects => 'bad.txt')"
    done = run_lagging(rankfold, f"SELECT count(late(n)), count_if(CAST(x AS STRING) = 'many') FROM {table}")
    assert done.stdout.splitlines()[1] == f"{COUNT - len(bad)},1"
    assert "ranges stolen" in done.stderr and f"skipped {len(bad)} bad rows, such as t.csv:7002: " in done.stderr
    assert (rankfold.folder / "bad.txt").read_text() == "".join(bad.values())
