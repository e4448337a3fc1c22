#!/usr/bin/env python3
"""Record Spark's answers to queries/*.sql in expected/*.jsonl, and its functions' names. Needs pyspark 4 and Java.

Each line of a .sql file is one query. Those that are recorded already are kept unless --all is given.
"""

import argparse
import datetime
import decimal
import json
import math
import os
import textwrap
import time
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import Row, SparkSession

HERE = Path(__file__).resolve().parent
SALES_SCHEMA = (HERE / "sales.schema").read_text().strip()
SETTINGS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.ui.enabled": "false",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.variable.substitute": "false",
}


def as_json(value: Any, kind: Any) -> Any:
    """A DOUBLE stays a number; a DECIMAL with a fraction becomes text, so that its scale is checked."""
    if isinstance(value, Row):
        return {field.name: as_json(item, field.dataType) for field, item in zip(kind.fields, value)}
    if isinstance(value, dict):
        return {str(key): as_json(item, kind.valueType) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item, kind.elementType) for item in value]
    if isinstance(value, decimal.Decimal):
        return f"{value:.{kind.scale}f}" if kind.scale else int(value)
    if isinstance(value, datetime.datetime):
        return str(value).rstrip("0") if value.microsecond else str(value)
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return value if value is None or isinstance(value, (int, float)) else str(value)


def answer(spark: Any, sql: str) -> dict[str, Any]:
    try:
        result = spark.sql(sql)
        kinds = [field.dataType for field in result.schema.fields]
        return {"sql": sql, "rows": [list(map(as_json, row, kinds)) for row in result.collect()]}
    except PySparkException as problem:
        return {"sql": sql, "error": problem.getCondition() or type(problem).__name__}
    except Py4JJavaError as problem:
        return {"sql": sql, "error": problem.java_exception.getClass().getSimpleName()}


def start_spark() -> Any:
    os.environ |= {"TZ": "UTC", "SPARK_LOCAL_IP": "127.0.0.1"}
    time.tzset()
    spark = SparkSession.builder.master("local[1]").config(map=SETTINGS).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    spark.read.csv(str(HERE / "sales.csv"), SALES_SCHEMA, header=True).createTempView("sales")
    for statement in (HERE / "tables.sql").read_text().splitlines():
        spark.sql(statement)
    return spark


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="record every query again")
    again = parser.parse_args().all
    spark = start_spark()
    for queries in sorted((HERE / "queries").glob("*.sql")):
        target = HERE / "expected" / f"{queries.stem}.jsonl"
        lines = target.read_text().splitlines() if target.exists() and not again else []
        known = {record["sql"]: record for record in map(json.loads, lines)}
        records = [known.get(sql) or answer(spark, sql) for sql in queries.read_text().splitlines()]
        target.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
        print(f"{queries.stem}: {len(records)} queries on Spark {spark.version}", flush=True)
    names = [name for name, in spark.sql("SHOW FUNCTIONS").collect() if name.isidentifier()]
    (HERE / "expected/functions.txt").write_text(textwrap.fill(" ".join(names), 120) + "\n")


if __name__ == "__main__":
    main()
