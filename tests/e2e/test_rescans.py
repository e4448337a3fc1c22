"""A wrong guess at a record's start, or a late wide value, costs one more scan and never a row."""

import csv
import io
import random
import re

import pytest

QUERY = "SELECT count(*), sum(id), sum(length(s)), last(id) FROM 't.csv'"


def attempts(done):
    assert done.returncode == 0, done.stderr
    return int(re.search(r"attempts: (\d+)", done.stderr)[1])


def write_cells_of_csv(rankfold, seed, count):
    """Cells that read as rows of the table whichever way their quotes are paired. Gives QUERY's answer."""
    draw = random.Random(seed)
    cells = [",1\n1,,2\n3,", "name,qty,price\n" + "bolt,2,0.5\n" * 150, "7,x,7\n" * 30_000, "x", ',1\n1,"",2\n3,']
    weights = draw.choice([[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [900, 50, 1, 100, 50]])
    rows = [(i, "x" if i < 50 else draw.choices(cells, weights)[0], 5) for i in range(count)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([("id", "s", "v"), *rows])
    rankfold.write("t.csv", text.getvalue())
    return f"{count},{sum(range(count))},{sum(len(row[1]) for row in rows)},{count - 1}\n"


@pytest.mark.parametrize("seed, ranks", [(1, 9), (0, 5), (5, 7)])
def test_cells_that_hold_csv_cost_one_more_scan(rankfold, seed, ranks):
    expected = write_cells_of_csv(rankfold, seed, 4000)
    for options in ([], ["--checkpoint", "saved"]):
        done = rankfold.run("sql", "--stats", "--no-header", "-n", ranks, *options, QUERY)
        assert (done.stdout, attempts(done)) == (expected, 2)
    done = rankfold.run("sql", "--stats", "--no-header", "-n", 2, "--checkpoint", "saved", QUERY)
    assert (done.stdout, attempts(done)) == (expected, 1)


def test_a_table_that_is_named_many_times_widens_once(rankfold):
    rankfold.write("w.csv", "k,v\n" + "".join(f"{i % 50},{0.5 if i == 5000 else i}\n" for i in range(10_000)))
    branches = " UNION ALL ".join(f"SELECT sum(v) AS s FROM 'w.csv' WHERE k = {k}" for k in range(50))
    done = rankfold.run("sql", "--stats", "--no-header", f"SELECT sum(s) FROM ({branches})")
    assert float(done.stdout) == sum(range(10_000)) - 5000 + 0.5
    assert attempts(done) <= 2


def test_two_scans_of_a_table_cannot_leave_out_each_others_rejects(rankfold):
    rankfold.write("t.csv", "a,b\n1,x\ny,2\n3,3\n")
    table = "read_csv('t.csv', schema => 'a INT, b INT', on_error => 'skip', rejects => 'bad.txt')"
    assert "of its own" in rankfold.error(f"SELECT sum(a) FROM {table} UNION ALL SELECT sum(b) FROM {table}")
    assert rankfold.rows(f"SELECT sum(a) FROM {table} UNION ALL SELECT max(a) FROM {table}") == [["4"], ["3"]]
    assert (rankfold.folder / "bad.txt").read_text() == "y,2\n"


def test_bad_rows_past_the_limits_of_two_scans_are_no_rejects(rankfold):
    lines = ("bad" if i == 5 or (i > 20_000 and i % 100 == 0) else i for i in range(200_000))
    rankfold.write("t.csv", "a\n" + "".join(f"{line}\n" for line in lines))
    table = "read_csv('t.csv', schema => 'a INT', on_error => 'skip', rejects => 'bad.txt')"
    query = " UNION ALL ".join(f"SELECT max(a) FROM (SELECT a FROM {table} LIMIT {n})" for n in (1000, 9000))
    assert rankfold.rows(query, "-n", 3) == [["1000"], ["9000"]]
    assert (rankfold.folder / "bad.txt").read_text() == "bad\n"
