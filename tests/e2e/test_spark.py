"""Holds Rankfold to the answers that Spark gave to the queries in tests/spark."""

import json
import math
import re
from pathlib import Path

import pytest

SPARK = Path(__file__).parents[1] / "spark"
SCHEMA = (SPARK / "sales.schema").read_text().strip()
TABLES = [
    *(SPARK / "tables.sql").read_text().splitlines(),
    f"CREATE TEMPORARY VIEW sales AS SELECT * FROM read_csv('{SPARK / 'sales.csv'}', schema => '{SCHEMA}')",
]
TOPICS = sorted(path.stem for path in (SPARK / "queries").glob("*.sql") if path.stem != "differences")
END_OF_ANSWER = '{"end":true}\n'
# Sums and libm round differently from Java's.
TOLERANCES = {"aggregates": 1e-11, "clauses": 1e-13, "maths": 1e-14}
# Names that Spark lacks, that are only written as syntax, or whose results depend on the engine.
NOT_COMPARED = r"(hop|session|tumble)(_start|_end)?|\w+_windows?|field|in_list|subscript|input_file_name|erfc?|~"
# What our message says for each of Spark's error conditions.
ERRORS = {
    "AMBIGUOUS_REFERENCE": "the column name .* is ambiguous",
    "ARITHMETIC_OVERFLOW": "overflow: .* does not fit in (BIGINT|64 bits)",
    "CANNOT_DECODE_URL": "is not URL-encoded",
    "CANNOT_PARSE_TIMESTAMP": "cannot read '.*' with the pattern",
    "CAST_INVALID_INPUT": "cannot read '.*' as |does not fit in ARRAY",
    "CAST_OVERFLOW": r"does not fit in BIGINT \(overflow\)",
    "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES": "cannot compare .* with",
    "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION": "cannot cast .* to",
    "DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION": "cannot cast .* to",
    "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE": "cannot be called with",
    "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE": "must be between",
    "DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION": "there is no day|is not a time of day",
    "DIVIDE_BY_ZERO": "division by zero",
    "DUPLICATED_MAP_KEY": "the key .* stands twice",
    "FIELD_NOT_FOUND": "STRUCT.* has no field",
    "ILLEGAL_DAY_OF_WEEK": "is not a day of the week",
    "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION": "is not a pattern letter",
    "INVALID_ARRAY_INDEX": "the index .* is out of bounds|there is no choice",
    "INVALID_ARRAY_INDEX_IN_ELEMENT_AT": "element_at: the index .* is out of bounds",
    "INVALID_EXTRACT_FIELD": "date_part: .* has no field",
    "INVALID_FORMAT.ESC_IN_THE_MIDDLE": "the escape .* must stand before",
    "INVALID_INDEX_OF_ZERO": "there is no (part|element) 0",
    "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE": "a bit's position is from 0 to 63",
    "INVALID_PARAMETER_VALUE.PATTERN": "the regular expression .* is not valid",
    "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX": "the regular expression has no group",
    "INVALID_PARAMETER_VALUE.START": "the start is counted from 1",
    "INVALID_REGEXP_REPLACE": "regexp_replace: the regular expression has no group",
    "INVALID_TIMEZONE": "unknown time zone",
    "INVALID_URL": "is not a URL",
    "INVALID_WHERE_CONDITION": "cannot be used in WHERE",
    "IllegalArgumentException": "cannot format|there is no argument for|the step does not lead",
    "MISSING_AGGREGATION": "is neither in GROUP BY nor inside an aggregate",
    "NESTED_AGGREGATE_FUNCTION": "cannot be used in another aggregate",
    "NULL_MAP_KEY": "a map's key cannot be NULL",
    "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION": "does not fit in DECIMAL",
    "REMAINDER_BY_ZERO": "division by zero",
    "SparkException": "from_json: (cannot read|this is not JSON)",
    "SCALAR_SUBQUERY_TOO_MANY_ROWS": "gives more than one row",
    "UNRESOLVED_COLUMN.WITH_SUGGESTION": "unknown column",
}


class Fraction(str):
    """A number with a point or an exponent, as it was printed."""


def recorded(topic):
    records = [json.loads(line) for line in (SPARK / "expected" / f"{topic}.jsonl").read_text().splitlines()]
    queries = (SPARK / "queries" / f"{topic}.sql").read_text().splitlines()
    assert [record["sql"] for record in records] == queries, "run tests/spark/record.py"
    return records


def parse_row(line):
    """The values alone: a row's names may repeat, and are not Spark's."""
    objects = []
    json.loads(line, parse_float=Fraction, object_pairs_hook=lambda pairs: objects.append(pairs) or dict(pairs))
    return [value for _, value in objects[-1]]


def answers(rankfold, queries, *options):
    """Each query's rows, or its error as text. One process goes on until a query fails."""
    results = []
    while len(results) < len(queries):
        script = [*TABLES, *(f"{sql}; SELECT true AS `end`" for sql in queries[len(results):])]
        done = rankfold.run("run", "--format", "jsonl", *options, rankfold.write("all.sql", ";\n".join(script)))
        results += [list(map(parse_row, part.splitlines())) for part in done.stdout.split(END_OF_ANSWER)[:-1]]
        if done.returncode:
            assert done.returncode == 1 and "syntax error" not in done.stderr, (queries[len(results)], done.stderr)
            results.append(done.stderr)
    return results


def same(ours, spark, tolerance):
    if isinstance(spark, list):
        pairs = zip(ours, spark) if isinstance(ours, list) and len(ours) == len(spark) else None
        return pairs is not None and all(same(a, b, tolerance) for a, b in pairs)
    if isinstance(spark, dict):
        keys_match = isinstance(ours, dict) and ours.keys() == spark.keys()  # PySpark loses a map's order
        return keys_match and all(same(ours[key], spark[key], tolerance) for key in spark)
    if isinstance(spark, float):
        return isinstance(ours, Fraction) and math.isclose(float(ours), spark, rel_tol=tolerance)
    return isinstance(ours, type(spark)) and isinstance(ours, bool) == isinstance(spark, bool) and ours == spark


def agrees(ours, record, tolerance=0.0):
    if "error" in record or isinstance(ours, str):
        both_fail = "error" in record and isinstance(ours, str)
        return both_fail and bool(re.search(f"rankfold: error: .*({ERRORS[record['error']]})", ours))
    sql, wanted = record["sql"], record["rows"]
    if not re.search("GROUP BY|DISTINCT|JOIN|UNION", sql) or re.search(r"ORDER BY[^()]*$", sql):
        return same(ours, wanted, tolerance)
    left = list(ours)
    for row in wanted:
        match = next((i for i, candidate in enumerate(left) if same(candidate, row, tolerance)), None)
        if match is None:
            return False
        del left[match]
    return not left


def describe_mismatch(ours, record, tolerance):
    spark = record.get("rows", record.get("error"))
    if isinstance(ours, list) and isinstance(spark, list):
        ours, spark = next((pair for pair in zip(ours, spark) if not same(*pair, tolerance)), (ours, spark))
    return f"{record['sql']}\n  Spark: {spark}\n  ours:  {ours}"


def assert_all_agree(rankfold, records, tolerance, *options):
    results = answers(rankfold, [record["sql"] for record in records], *options)
    wrong = [
        describe_mismatch(ours, record, tolerance)
        for record, ours in zip(records, results, strict=True)
        if not agrees(ours, record, tolerance)
    ]
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)


@pytest.mark.parametrize("topic", TOPICS)
def test_answers_are_sparks(rankfold, topic):
    assert_all_agree(rankfold, recorded(topic), TOLERANCES.get(topic, 0.0))


@pytest.mark.parametrize("topic", ["aggregates", "clauses", "decimals", "sketches"])
@pytest.mark.unsanitized
def test_answers_are_sparks_on_three_ranks(rankfold, topic):
    records = [record for record in recorded(topic) if "rows" in record]
    assert_all_agree(rankfold, records, TOLERANCES.get(topic, 0.0), "-n", 3)


def test_each_difference_is_real_and_in_the_manual(rankfold):
    page = (rankfold.root / "docs/spark-differences.md").read_text()
    records = recorded("differences")
    for record, ours in zip(records, answers(rankfold, [record["sql"] for record in records]), strict=True):
        assert not agrees(ours, record), record
        assert f"`{record['sql'].removeprefix('SELECT ')}`" in page


def test_every_function_is_compared(rankfold):
    queries = "".join(path.read_text() for path in (SPARK / "queries").glob("*.sql")).lower()
    names = {name for name, in rankfold.rows("SELECT name FROM system.functions")}
    missing = {name for name in names if not re.search(rf"(^|[ (]){re.escape(name)}[ (,]", queries)}
    assert not [name for name in missing if not re.fullmatch(NOT_COMPARED, name)]
