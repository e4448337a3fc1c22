"""Windows over files and streams give what a plain model of their rules gives."""

import datetime
import random
import re
import statistics
import time
from collections import defaultdict
from typing import NamedTuple

import pytest
from processes import start

EPOCH = datetime.datetime(1970, 1, 1)
SCHEMA = "t TIMESTAMP, k STRING, v BIGINT"
AGGREGATES = {
    "count(*), sum(v), median(v), count(DISTINCT v)": lambda v: [
        len(v),
        sum(v),
        float(statistics.median(v)),
        len(set(v)),
    ],
    "first(v), last(v), listagg(CAST(v AS STRING), ' ')": lambda v: [v[0], v[-1], " ".join(map(str, v))],
}


class Window(NamedTuple):
    kind: str
    size: int
    slide: int = 0

    def arguments(self):
        lengths = [self.slide, self.size] if self.kind == "HOP" else [self.size]
        return ", ".join(["t", *(f"INTERVAL '{length}' SECOND" for length in lengths)])

    def query(self, source, aggregates):
        call = f"({self.arguments()})"
        return (
            f"SELECT {self.kind}_START{call} AS a, {self.kind}_END{call} AS b, k, {aggregates} "
            f"FROM {source} GROUP BY {self.kind}{call}, k"
        )

    def around(self, t):
        slide = self.slide or self.size
        return [(a, a + self.size) for a in range(t // slide * slide, t - self.size, -slide)]


WINDOWS = [
    Window("TUMBLE", 10),
    Window("HOP", 20, 5),
    Window("HOP", 17, 5),
    Window("HOP", 3, 7),
    Window("SESSION", 4),
]


def model(rows, window, lateness=None):
    """The values of each (start, end, key) in input order, and the number of late rows."""
    groups, sessions, late, watermark = defaultdict(list), defaultdict(list), 0, float("-inf")
    for index, (t, k, _) in enumerate(rows):
        if t is None:
            continue
        if window.kind == "SESSION":
            touched = [s for s in sessions[k] if s[0] <= t + window.size and s[1] >= max(t, watermark)]
            a, b = min([t] + [s[0] for s in touched]), max([t + window.size] + [s[1] for s in touched])
            late += b < watermark
            if b >= watermark:
                members = [index] + [i for s in touched for i in groups.pop((*s, k))]
                sessions[k] = [s for s in sessions[k] if s not in touched and s[1] >= watermark] + [(a, b)]
                groups[a, b, k] = members
        else:
            still_open = [(a, b) for a, b in window.around(t) if b > watermark]
            late += bool(window.around(t)) and not still_open
            for a, b in still_open:
                groups[a, b, k].append(index)
        if lateness is not None:
            watermark = max(watermark, t - lateness)
    return {key: [rows[i][2] for i in sorted(members)] for key, members in groups.items()}, late


def stamp(t):
    return "" if t is None else str(EPOCH + datetime.timedelta(seconds=t))


def expected_lines(groups, aggregates, order):
    return [
        ",".join([stamp(a), stamp(b), k, *map(str, AGGREGATES[aggregates](groups[a, b, k]))])
        for a, b, k in sorted(groups, key=order)
    ]


def by_end(key):
    return key[1], key[0], key[2]


def random_rows(seed, count, disorder):
    generator, clock, rows = random.Random(seed), -300, []
    for _ in range(count):
        clock += generator.choice([0, 0, 0, 1, 1, 2, 40 * (generator.random() < 0.1)])
        t = None if generator.random() < 0.01 else clock - generator.randrange(disorder + 1)
        rows.append((t, generator.choice("abc"), generator.randrange(20)))
    return rows


def csv_of(rows, padding=0):
    return "t,k,v,more\n" + "".join(f"{stamp(t)},{k},{v},{'x' * padding}\n" for t, k, v in rows)


def results_of(output):
    return [result.splitlines()[1:] for result in re.split(r"^(?=a,b,k,)", output, flags=re.M)[1:]]


CASES = [(window, aggregates) for window in WINDOWS for aggregates in AGGREGATES]


@pytest.mark.parametrize("ranks", [1, 3])
def test_windows_over_a_file_in_any_order(rankfold, ranks):
    rows = random_rows(1, 3000, disorder=5)
    random.Random(2).shuffle(rows)
    rankfold.write("t.csv", csv_of(rows))
    output = rankfold.sql(";".join(window.query("'t.csv'", calls) for window, calls in CASES), ranks=ranks)
    for (window, calls), lines in zip(CASES, results_of(output), strict=True):
        assert lines == expected_lines(model(rows, window)[0], calls, order=None), window


@pytest.mark.parametrize("ranks", [1, 3])
def test_lateness_depends_on_row_order_alone(rankfold, ranks):
    rows = random_rows(3, 4000, disorder=25)
    rankfold.write("t.csv", csv_of(rows, padding=600))
    cases = [(*case, lateness) for case in CASES for lateness in (0, 9)]
    queries = [w.query(f"read_stream('t.csv', lateness => '{late} seconds')", calls) for w, calls, late in cases]
    done = rankfold.run("sql", ";".join(queries), ranks=ranks)
    assert done.returncode == 0, done.stderr
    told = {int(count) for count in re.findall(r"(\d+) late row", done.stderr)}
    for (window, calls, lateness), lines in zip(cases, results_of(done.stdout), strict=True):
        groups, late = model(rows, window, lateness)
        assert lines == expected_lines(groups, calls, by_end), (window, lateness)
        assert late in told


@pytest.mark.parametrize("source", ["'t.csv'", "read_stream('t.csv')"])
def test_sessions_that_touch_are_one(rankfold, source):
    # The row of b brings the watermark to the very end of a's session, which must stay open.
    rankfold.write("t.csv", csv_of([(0, "a", 1), (4, "b", 2), (4, "a", 3), (8, "a", 4), (13, "a", 5)]))
    assert sorted(rankfold.sql(Window("SESSION", 4).query(source, "sum(v)")).splitlines()[1:]) == [
        f"{stamp(0)},{stamp(12)},a,8",
        f"{stamp(4)},{stamp(8)},b,2",
        f"{stamp(13)},{stamp(17)},a,5",
    ]


def feed_in_pieces(rankfold, query, text, ranks, generator):
    with open(rankfold.folder / "out.csv", "w") as out:
        job = start(rankfold, "sql", "-n", ranks, query, stdout=out)
    at = 0
    while at < len(text):
        size = generator.choice([1, 7, 100, 1000])
        job.stdin.write(text[at:][:size])
        job.stdin.flush()
        at += size
        time.sleep(0.001)
    errors = job.communicate(timeout=60)[1]
    assert job.returncode == 0, errors
    return (rankfold.folder / "out.csv").read_text().splitlines()[1:]


@pytest.mark.parametrize(
    "seed", [*range(len(CASES)), *(pytest.param(n, marks=pytest.mark.full) for n in range(len(CASES), 60))]
)
def test_a_file_fed_in_pieces_gives_the_batch_rows(rankfold, seed):
    generator = random.Random(seed)
    (window, calls), ranks = CASES[seed % len(CASES)], 1 + (seed + seed // 10) % 4
    rows = random_rows(seed, 600, disorder=12)
    text = csv_of(rows).replace("\n", generator.choice(["\n", "\r\n"]))
    rankfold.write("t.csv", text)
    stream = f"read_stream('-', schema => '{SCHEMA}', lateness => INTERVAL '12' SECOND)"
    streamed = feed_in_pieces(rankfold, window.query(stream, calls), text, ranks, generator)
    assert sorted(streamed) == sorted(rankfold.sql(window.query("'t.csv'", calls)).splitlines()[1:])
    assert streamed == expected_lines(model(rows, window)[0], calls, by_end)


@pytest.mark.parametrize("options", [[], ["-n", 3, "--memory", "32M"]])
def test_many_windows_and_long_sessions(rankfold, options):
    count = 150000
    rankfold.write("t.csv", "t,k\n" + "".join(f"{i},{i % 7}\n" for i in reversed(range(count))))
    rows = "(SELECT timestamp_seconds(t) AS t, t AS v, k FROM 't.csv')"
    output = rankfold.sql(
        f"""SELECT count(*), sum(n) FROM (SELECT count(*) AS n FROM {rows}
              GROUP BY HOP(t, INTERVAL '1' SECOND, INTERVAL '3' SECOND));
            SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM {rows} GROUP BY k, SESSION(t, INTERVAL '6' SECOND));
            SELECT count(*), first(v) FROM {rows} GROUP BY k, SESSION(t, INTERVAL '7' SECOND)""",
        *options,
    )
    sessions = [f"{len(range(k, count, 7))},{max(range(k, count, 7))}" for k in range(7)]
    assert [line for line in output.split("\n") if line[:1].isdigit()] == [
        f"{count + 2},{3 * count}",
        f"{count},1",
        *sessions,
    ]
