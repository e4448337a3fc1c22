"""Scalar functions on seeded random values, against Python's own arithmetic, text and calendars."""

import csv
import datetime
import decimal
import io
import json
import math
import random
import re
import struct
import zoneinfo
from decimal import Decimal
from fractions import Fraction

import pytest

ROWS = 3000  # more than one batch


@pytest.fixture
def rng():
    with decimal.localcontext(prec=400):
        yield random.Random(6)


def check(rankfold, schema, rows, expressions):
    """Each SQL expression must print what its Python function gives for the row."""
    table = io.StringIO()
    csv.writer(table, quoting=csv.QUOTE_ALL).writerows(rows)
    rankfold.write("t.csv", table.getvalue())
    source = f"read_csv('t.csv', header => false, delimiter => ',', schema => '{schema}')"
    columns = ", ".join(f"{sql} AS c{i}" for i, sql in enumerate(expressions))
    printed = rankfold.sql(f"SELECT {columns} FROM {source}", "--format", "jsonl")
    for row, line in zip(rows, printed.splitlines(), strict=True):
        for ours, (sql, reference) in zip(json.loads(line, parse_float=str).values(), expressions.items()):
            wanted = reference(*row)
            assert str(ours) == (f"{wanted:f}" if isinstance(wanted, Decimal) else str(wanted)), (sql, row)


def random_double(rng):
    short = round(rng.uniform(-1000, 1000), rng.randrange(6))
    any_bits = struct.unpack("d", rng.randbytes(8))[0]
    everyday = rng.uniform(-1, 1) * 10 ** rng.randint(-6, 18)
    return rng.choice([short, everyday, any_bits if math.isfinite(any_bits) else 0.0, 2.0 ** rng.randint(-20, 60)])


def rounded(value, places, mode=decimal.ROUND_HALF_UP):
    return value.quantize(Decimal(f"1e{-places}"), mode) + 0  # the sum has no negative zero


def fitted(value, precision, scale):
    result = rounded(value, scale)
    return result if abs(result) < Decimal(10) ** (precision - scale) else None


def test_doubles_print_round_and_cast_by_their_shortest_digits(rankfold, rng):
    rows = [(random_double(rng), random_double(rng) or 1.0) for _ in range(ROWS)]
    expressions = {"x": lambda x, y: x, "x % y": math.fmod}
    for places in (-2, 0, 2, 4, 12, 25):
        for name, mode in (("round", decimal.ROUND_HALF_UP), ("bround", decimal.ROUND_HALF_EVEN)):
            expressions[f"{name}(x, {places})"] = lambda x, y, p=places, m=mode: float(rounded(Decimal(repr(x)), p, m))
    for scale in (0, 2, 10, 20):
        expressions[f"try_cast(x AS DECIMAL(30,{scale}))"] = lambda x, y, s=scale: fitted(Decimal(repr(x)), 30, s)
    check(rankfold, "x DOUBLE, y DOUBLE", rows, expressions)


def spark_decimal(precision, scale):
    return (precision, scale) if precision <= 38 else (38, max(38 - precision + scale, min(scale, 6)))


@pytest.mark.parametrize(
    "p1,s1,p2,s2",
    [(9, 2, 5, 3), (38, 10, 38, 10), (38, 0, 38, 38), (38, 37, 20, 0), (19, 4, 30, 22), (20, 0, 20, 18)],
)
def test_decimal_arithmetic_is_exact(rankfold, rng, p1, s1, p2, s2):
    def number(precision, scale):
        return f"{Decimal(rng.choice([-1, 1]) * rng.randrange(1, 10 ** rng.randint(1, precision))).scaleb(-scale):f}"

    scale, ratio_scale = max(s1, s2), max(6, s1 + p2 + 1)
    sum_type = spark_decimal(max(p1 - s1, p2 - s2) + scale + 1, scale)
    product_type = spark_decimal(p1 + p2 + 1, s1 + s2)
    ratio_type = spark_decimal(p1 - s1 + s2 + ratio_scale, ratio_scale)
    expressions = {
        "try_add(a, b)": lambda a, b: fitted(Decimal(a) + Decimal(b), *sum_type),
        "try_subtract(a, b)": lambda a, b: fitted(Decimal(a) - Decimal(b), *sum_type),
        "try_multiply(a, b)": lambda a, b: fitted(Decimal(a) * Decimal(b), *product_type),
        "try_divide(a, b)": lambda a, b: fitted(Decimal(a) / Decimal(b), *ratio_type),
        "a % b": lambda a, b: rounded(Decimal(a) % Decimal(b), scale),
        "CAST(a AS DOUBLE)": lambda a, b: float(Fraction(a)),
    }
    rows = [(number(p1, s1), number(p2, s2)) for _ in range(ROWS // 5)]
    check(rankfold, f"a DECIMAL({p1},{s1}), b DECIMAL({p2},{s2})", rows, expressions)
    # A batch in which all values fit in 64 bits is computed in another way.
    ends = [-(2**63), 2**63 - 1, -1, 10**9]
    rows = [(f"{Decimal(a).scaleb(-s1):f}", f"{Decimal(b).scaleb(-s2):f}") for a in ends for b in ends]
    if min(p1, p2) >= 19:
        check(rankfold, f"a DECIMAL({p1},{s1}), b DECIMAL({p2},{s2})", rows, expressions)


def edit_distance(a, b):
    costs = list(range(len(b) + 1))
    for i, x in enumerate(a):
        above, costs = costs, [i + 1]
        for j, y in enumerate(b):
            costs.append(min(above[j] + (x != y), above[j + 1] + 1, costs[j] + 1))
    return costs[-1]


def like(text, pattern):
    return bool(re.fullmatch(pattern.replace("_", ".").replace("%", ".*"), text))


def test_text_functions_count_characters(rankfold, rng):
    def text(alphabet, longest):
        return "".join(rng.choices(alphabet, k=rng.randint(1, longest)))

    rows = []
    for _ in range(ROWS):
        alphabet = rng.choice(["ab", "abZ@", "aé广😀"])
        s = text(alphabet, rng.choice([5, 20, 80]))
        t = rng.choice([text(alphabet, 3), s[rng.randrange(len(s)):][:rng.randint(1, 40)]])
        rows.append((s, t, text(alphabet + "%%_", 6), rng.randint(1, 30)))
    expressions = {
        "length(s)": lambda s, t, p, n: len(s),
        "upper(s) || lower(s)": lambda s, t, p, n: s.upper() + s.lower(),
        "reverse(s)": lambda s, t, p, n: s[::-1],
        "substring(s, n, 9) || right(s, n)": lambda s, t, p, n: s[n - 1:n + 8] + s[-n:],
        "lpad(s, n, t)": lambda s, t, p, n: (t * n)[:max(n - len(s), 0)] + s[:n],
        "instr(s, t)": lambda s, t, p, n: s.find(t) + 1,
        "array(s = t, s < t, startswith(s, t), endswith(s, t))":
            lambda s, t, p, n: [s == t, s < t, s.startswith(t), s.endswith(t)],
        "replace(s, t, '-')": lambda s, t, p, n: s.replace(t, "-"),
        "split(s, t)": lambda s, t, p, n: s.split(t),
        "split_part(s, t, 2)": lambda s, t, p, n: [*s.split(t), ""][1],
        "array(s LIKE 'ab%', s LIKE '%ba', s LIKE '%aba%', s LIKE '%é广%', contains(s, t), s IN ('a', 'é', 'abab'))":
            lambda s, t, p, n: [s[:2] == "ab", s[-2:] == "ba", "aba" in s, "é广" in s, t in s, s in ("a", "é", "abab")],
        "s LIKE p": lambda s, t, p, n: like(s, p),
        "s LIKE '%ab%a_'": lambda s, t, p, n: like(s, "%ab%a_"),
        "levenshtein(s, left(t, 8))": lambda s, t, p, n: edit_distance(s, t[:8]),
        "string(unbase64(base64(s)))": lambda s, t, p, n: s,
    }
    check(rankfold, "s STRING, t STRING, p STRING, n BIGINT", rows, expressions)


def test_calendars_and_time_zones(rankfold, rng):
    utc = datetime.timezone.utc
    zones = ["America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "Asia/Kathmandu", "America/Nuuk"]

    def moment():
        # Clocks change in the small hours of these months.
        day = datetime.datetime(rng.randint(1890, 2110), rng.choice([1, 3, 3, 4, 10, 10, 11, 12]), 1)
        return day + datetime.timedelta(days=rng.randrange(31), minutes=rng.randrange(rng.choice([240, 1440])))

    def convert(time, source, target):
        return time.replace(tzinfo=source).astimezone(target).replace(tzinfo=None)

    expressions = {
        "from_utc_timestamp(t, zone)": lambda t, zone: convert(t, utc, zoneinfo.ZoneInfo(zone)),
        "to_utc_timestamp(t, zone)": lambda t, zone: convert(t, zoneinfo.ZoneInfo(zone), utc),
        "array(extract(YEAROFWEEK FROM t), weekofyear(t), weekday(t) + 1)": lambda t, zone: list(t.isocalendar()),
        "date_format(t, 'EEE dd MMMM yyyy DDD hh:mm a')": lambda t, zone: t.strftime("%a %d %B %Y %j %I:%M %p"),
        "to_timestamp(date_format(t, 'MMM d y k:m'), 'MMM d y k:m')": lambda t, zone: t,
    }
    check(rankfold, "t TIMESTAMP, zone STRING", [(moment(), rng.choice(zones)) for _ in range(ROWS)], expressions)


def test_long_in_lists(rankfold, rng):
    listed = set(rng.sample(range(-20000, 20000), 5000))
    expressions = {
        f"n IN ({', '.join(map(str, listed))})": lambda n: n in listed,
        f"CAST(n AS STRING) IN ({', '.join(repr(str(n)) for n in listed)})": lambda n: n in listed,
    }
    check(rankfold, "n BIGINT", [(rng.randrange(-20000, 20000),) for _ in range(ROWS)], expressions)
