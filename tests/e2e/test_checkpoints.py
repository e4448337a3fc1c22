"""--checkpoint never changes an answer, and spares the reading that it should."""

import gzip
import math
import os
import random
import re
import resource
import signal
import time

import pytest
from limits import run_limited
from processes import processes_of, start, wait_until

QUERY = "SELECT k, count(*), sum(x), first(n), last(n), median(n), count(DISTINCT n % 7) FROM 'd' GROUP BY k"
TOTAL = "SELECT sum(n) FROM 'd'"


def rows_text(first, count):
    return "".join(f"k{n % 5},{n},{math.sin(n) * 10 ** (n % 9)!r}\n" for n in range(first, first + count))


def write_day(rankfold, name, first, count):
    return rankfold.write(f"d/{name}", "k,n,x\n" + rows_text(first, count))


def append(path, text):
    with path.open("ab") as table:
        table.write(text.encode() if isinstance(text, str) else text)


def pieces(rankfold):
    return sorted(rankfold.folder.glob("saved/*/*.piece"))


def resume(rankfold, query, *options, ranks=1):
    """Checks the answer against a run without a checkpoint; gives the bytes parsed and the bytes read."""
    done = rankfold.run("sql", "--stats", "--checkpoint", "saved", *options, query, ranks=ranks)
    assert done.returncode == 0, done.stderr
    assert done.stdout == rankfold.sql(query, *options)
    found = (re.search(rf"^{phase} .* (\d+)$", done.stderr, re.MULTILINE) for phase in ("scan", "read"))
    return tuple(int(match[1]) if match else 0 for match in found)


def test_only_new_text_is_parsed(rankfold):
    days = [write_day(rankfold, f"{day}.csv", day * 5000, 5000) for day in range(3)]
    resume(rankfold, QUERY, ranks=3)
    assert resume(rankfold, QUERY, ranks=2) == (0, 0)

    new = len(rows_text(20_000, 100))
    write_day(rankfold, "3.csv", 20_000, 100)
    assert resume(rankfold, QUERY) == (new, new)

    append(rankfold.folder / "d/3.csv", rows_text(20_000, 100))
    assert resume(rankfold, QUERY) == (new, 2 * new)

    days[0].touch()
    assert resume(rankfold, QUERY) == (0, len(rows_text(0, 5000)))
    assert resume(rankfold, QUERY) == (0, 0)


def test_changed_moved_and_removed_files_are_redone(rankfold):
    days = [write_day(rankfold, f"{day}.csv", day * 100, 100) for day in (1, 3, 5)]
    changes = [
        lambda: None,
        lambda: write_day(rankfold, "2.csv", 9000, 3),
        lambda: days[1].write_text(days[1].read_text().replace("k0,300,", "k0,900,")),
        lambda: append(days[0], "k9,1,1.0\n"),
        lambda: days[2].rename(days[2].with_name("0.csv")),
        lambda: os.truncate(days[0], len("k,n,x\n" + rows_text(100, 50))),
        days[1].unlink,
    ]
    for change in changes:
        change()
        resume(rankfold, QUERY.replace("median(n)", "collect_list(n)"))
        resume(rankfold, TOTAL)


def test_a_last_line_without_its_end_is_never_stored(rankfold):
    table = rankfold.write("d/a.csv", "n\n1\n2")
    rankfold.write("d/b.csv", "n\n4\n")
    query = "SELECT collect_list(n) FROM 'd'"
    resume(rankfold, query)
    assert resume(rankfold, query, ranks=2)[0] == 1
    append(table, "5\n")
    assert resume(rankfold, query)[0] == 3
    assert rankfold.rows(query, "--checkpoint", "saved") == [["[1,25,4]"]]


def test_compressed_files_gain_members(rankfold):
    table = rankfold.write("d/a.csv.gz", gzip.compress(b"n\n1\n2\n"))
    resume(rankfold, TOTAL)
    assert resume(rankfold, TOTAL) == (0, 0)
    append(table, gzip.compress(b"40\n"))
    assert resume(rankfold, TOTAL)[0] == 3
    assert resume(rankfold, TOTAL) == (0, 0)


def test_time_windows_go_on_across_files(rankfold):
    for day in range(2):
        rankfold.write(f"d/{day}.csv", "t,n\n" + "\n".join(f"2024-01-01 00:{day}{n}:00,{n}" for n in range(10)))
        for window in ("TUMBLE(t, INTERVAL 4 MINUTE)", "HOP(t, INTERVAL 2 MINUTE, INTERVAL 7 MINUTE)"):
            parsed = resume(rankfold, f"SELECT sum(n), count(*) FROM 'd' GROUP BY {window}", ranks=1 + day)[0]
            assert parsed == 219 + 21 * day


def test_a_widening_lasts_as_long_as_its_value(rankfold):
    lines = ["n\n"] + ["1\n"] * 1_000_000
    lines[700_001] = ".5\n"
    table = rankfold.write("d/a.csv", "".join(lines))
    resume(rankfold, TOTAL, ranks=2)
    assert resume(rankfold, TOTAL) == (0, 0)
    table.write_text(table.read_text().replace(".5", "25"))
    assert rankfold.rows(TOTAL, "--checkpoint", "saved") == [["1000024"]]


def test_pieces_from_a_wrong_split_are_not_used(rankfold):
    rankfold.write("d/a.csv", 'n,note\n1,"x\n' + "100,y\n" * 120_000 + '200,z"\n2,w\n')
    query = "SELECT sum(slowly(n, 2)) FROM 'd'"
    options = ("--load", rankfold.plugin("pace"))
    resume(rankfold, query, *options, ranks=3)
    assert rankfold.rows(query, "--checkpoint", "saved", *options) == [["3"]]


def test_another_query_option_plugin_or_lookup_shares_nothing(rankfold):
    rankfold.write("d/a.csv", "k,n\na,1\nb,2\n")
    for query in ["sum(n) FROM 'd'", "sum(n + 1) FROM 'd'", "sum(n + 2) FROM 'd'", "sum(n) FROM 'd' WHERE k = 'a'",
                  "sum(n) FROM read_csv('d', null_value => '2')", "sum(DISTINCT n) FROM 'd'"]:
        assert resume(rankfold, f"SELECT {query}")[0] > 0
    for weight in (10, 200):
        rankfold.write("w.csv", f"k,w\na,{weight}\n")
        resume(rankfold, "SELECT sum(n * w) FROM 'd' d JOIN 'w.csv' w ON d.k = w.k")
    plugin = rankfold.write("p.so", open(rankfold.plugin("list_median"), "rb").read())
    for parsed in (8, 0):
        assert resume(rankfold, "SELECT list_median(n) FROM 'd'", "--load", plugin)[0] == parsed
    append(plugin, b"\0")
    assert resume(rankfold, "SELECT list_median(n) FROM 'd'", "--load", plugin)[0] == 8


def test_aggregates_that_sort_their_own_rows_share_nothing(rankfold):
    """Two different orders in one query make each call sort the rows of its groups."""
    rankfold.write("d/a.csv", "k,n\na,1\na,2\n")
    rankfold.write("w.csv", "k,w,y,z\na,,,3\na,10,1,2\na,200,2,1\n")
    lookup = "(SELECT k, {} AS w, first(w ORDER BY z) AS other FROM 'w.csv' GROUP BY k) w"
    for call, total in [("last(w ORDER BY y)", "1000"), ("last(w ORDER BY y DESC NULLS FIRST)", "430"),
                        ("last(w ORDER BY y DESC)", ""), ("first(w ORDER BY y DESC)", "1000")]:
        query = f"SELECT sum(n * w + other) AS v FROM 'd' d JOIN {lookup.format(call)} ON d.k = w.k"
        assert rankfold.sql(query, "--checkpoint", "saved") == f"v\n{total}\n"
    for call, value in [("mode(w ORDER BY y)", "10"), ("first(w ORDER BY y)", "")]:
        query = f"SELECT {call} AS v, first(w ORDER BY z) AS other FROM 'w.csv'"
        assert rankfold.sql(query, "--checkpoint", "saved") == f"v,other\n{value},200\n"


def test_one_query_over_two_tables_keeps_the_pieces_of_both(rankfold):
    rankfold.write("a.csv", "n\n1\n")
    rankfold.write("b.csv", "n\n20\n")
    assert [resume(rankfold, f"SELECT sum(n) FROM '{name}.csv'")[0] for name in "abab"] == [2, 3, 0, 0]


def test_a_piece_damaged_anywhere_is_redone(rankfold):
    write_day(rankfold, "a.csv", 0, 20)
    whole = resume(rankfold, QUERY)
    size = pieces(rankfold)[0].stat().st_size
    for place in [0, 8, 20, size // 2, *range(size - 1, size - 130, -16)]:
        (piece,) = pieces(rankfold)
        content = bytearray(piece.read_bytes())
        content[place] ^= 0x40
        piece.write_bytes(content)
        assert resume(rankfold, QUERY) == whole
    os.truncate(pieces(rankfold)[0], size // 2)
    assert resume(rankfold, QUERY, ranks=2) == whole


def test_skipped_rows_are_still_counted(rankfold):
    rankfold.write("t.csv", "k,n\na,1\nbad\nb,2\n")
    for _ in range(2):
        done = rankfold.run("sql", "--checkpoint", "saved", "SELECT sum(n) FROM read_csv('t.csv', on_error => 'skip')")
        assert "skipped 1 bad row" in done.stderr


@pytest.mark.parametrize("query, reason", [("SELECT sum(n) FROM '-'", "pipe"), ("SELECT n FROM 't.csv'", "aggregate")])
def test_a_query_that_cannot_be_checkpointed_says_so(rankfold, query, reason):
    rankfold.write("t.csv", "n\n3\n")
    done = rankfold.run("sql", "--checkpoint", "saved", query, stdin="n\n3\n")
    assert done.stdout.endswith("\n3\n") and "without a checkpoint" in done.stderr and reason in done.stderr


def test_a_full_disk_is_an_error_and_leaves_no_draft(rankfold):
    write_day(rankfold, "a.csv", 0, 5000)
    done = run_limited(rankfold, resource.RLIMIT_FSIZE, 1000, "--checkpoint", "saved", QUERY)
    assert done.returncode == 1 and "cannot write the checkpoint" in done.stderr
    assert not list(rankfold.folder.glob("saved/*/*"))


def test_two_jobs_cannot_share_a_folder(rankfold):
    write_day(rankfold, "a.csv", 0, 3)
    options = ("--checkpoint", "saved", "--load", rankfold.plugin("pace"))
    job = start(rankfold, "sql", *options, "SELECT sum(after_gate(n)) AS s FROM 'd'")
    wait_until((rankfold.folder / "waiting").exists)
    message = rankfold.error(TOTAL, *options)
    rankfold.write("go", "")
    assert "in use by another job" in message and job.communicate(timeout=60)[0] == "s\n3\n"


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANKFOLD_KILL_RUNS", 3))))
def test_a_killed_job_resumes_on_other_ranks_with_the_same_bits(rankfold, seed):
    seeded = random.Random(seed)
    for day in range(3):
        write_day(rankfold, f"{day}.csv", day * 25_000, 25_000)
    before, after = seeded.sample([2, 3, 4], 2) if seed % 3 else (seeded.choice([2, 3]), 1)
    # The gate at the last row keeps the job from finishing before the kill.
    query = QUERY.replace("count(*)", f"sum(if(n = 74999, after_gate(n), slowly(n, {3 * before})))")
    options = ("--load", rankfold.plugin("pace"))
    job = start(rankfold, "sql", "--checkpoint", "saved", *options, query, ranks=before)
    wait_until((rankfold.folder / "saved/lock").exists)
    victim = seeded.choice(sorted(set(processes_of(rankfold)) - {job.pid}))
    time.sleep(seeded.uniform(0, 0.22))
    os.kill(victim, signal.SIGKILL)
    job.communicate(timeout=60)
    assert job.returncode != 0
    rankfold.write("go", "")
    assert rankfold.rows(query, "--checkpoint", "saved", *options, ranks=after) == rankfold.rows(
        QUERY.replace("count(*)", "sum(n)"))


@pytest.mark.parametrize(
    "row, start, rest, query",
    [
        ("a,NA\na,7\n", "a,-", "5\n", "SELECT count(v) FROM 'd'"),
        ("a,1\n", "a,1e", "0\n", "SELECT typeof(max(v)), count(v) FROM 'd'"),
        ("a,2024-01-01 10:00:00\n", "a,2024-01-02 1", "1:00:00\n", "SELECT typeof(first(v)), last(v) FROM 'd'"),
    ],
)
def test_a_half_written_line_leaves_no_type_behind(rankfold, row, start, rest, query):
    table = rankfold.write("d/t.csv", "k,v\n" + row * 20_000 + start)
    rankfold.run("sql", "--checkpoint", "saved", query)
    append(table, rest)
    resume(rankfold, query)


@pytest.mark.parametrize("last_row", ["k,7,7\n", "k,0.5,7\n"])
def test_rows_that_have_become_the_footer_no_longer_count(rankfold, last_row):
    query = "SELECT count(*), sum(n) FROM read_csv('d', skip_footer => 2)"
    body = "k,n,x\n" + rows_text(0, 9000)
    rankfold.write("d/t.csv", body + last_row + "end\nof report\n")
    resume(rankfold, query)
    rankfold.write("d/t.csv", body + last_row + "end\n")
    resume(rankfold, query, ranks=2)
    assert rankfold.rows(query, "--checkpoint", "saved") == [["9000", str(sum(range(9000)))]]


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_job_with_two_aggregates_takes_the_lock_once(rankfold, ranks):
    write_day(rankfold, "0.csv", 0, 2000)
    query = "SELECT k, sum(n / m) FROM 'd' JOIN (SELECT k, max(n) AS m FROM 'd' GROUP BY k) USING (k) GROUP BY k"
    resume(rankfold, query, ranks=ranks)
    assert resume(rankfold, query, ranks=ranks)[0] == 0
