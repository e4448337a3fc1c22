#!/usr/bin/env python3
"""Time the queries of TPC-H or TPC-DS on Rankfold and on DuckDB, from the same files, and compare their answers.

The data and the query texts come from DuckDB 1.1, which has the generators built in. It is installed under
--cache on first use. The results are not audited TPC results.
"""

import argparse
import csv
import io
import json
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from race import install

GENERATE = """import duckdb, json, sys
suite, generator, scale, folder = sys.argv[1:]
db = duckdb.connect(folder + '/draft.duckdb')
db.execute(f'CALL {generator}(sf = {scale})')
tables = {name: [column[:2] for column in db.sql(f'DESCRIBE {name}').fetchall()]
          for name, in db.sql('SHOW TABLES').fetchall()}
for name in tables:
    for form in ('csv', 'parquet'):
        db.execute(f"COPY {name} TO '{folder}/{name}.{form}'")
queries = [text for text, in db.sql(f'SELECT query FROM {suite}_queries() ORDER BY query_nr').fetchall()]
json.dump({'tables': tables, 'queries': queries}, open(folder + '/suite.json', 'w'))"""
GENERATORS = {"tpch": "dbgen", "tpcds": "dsdgen"}


@dataclass
class Run:
    output: str
    error: str
    wall: float
    cpu: float


def generate(cache: Path, suite: str, scale: float) -> Path:
    folder = cache / f"bench-{suite}-{scale:g}"
    if not (folder / "suite.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / "draft.duckdb"
        draft.unlink(missing_ok=True)
        install(cache / "tpc-env", "python=3.12", "python-duckdb=1.1.3")
        arguments = [suite, GENERATORS[suite], str(scale), str(folder)]
        subprocess.run([str(cache / "tpc-env/bin/python"), "-c", GENERATE, *arguments], check=True)
        draft.unlink()
    return folder


def declarations(folder: Path, form: str, tables: dict[str, list[list[str]]]) -> dict[str, str]:
    """For each engine. Both are given the columns' types, and sort NULLs as Spark does."""
    ours, theirs = [], ["SET default_null_order = 'nulls_first_on_asc_last_on_desc'"]
    for name, columns in tables.items():
        source = peer_source = f"'{folder / name}.{form}'"
        if form == "csv":
            schema = ", ".join(f"{column} {kind}" for column, kind in columns).replace("VARCHAR", "STRING")
            types = {column: kind for column, kind in columns}
            peer_source = f"read_csv({source}, header = true, auto_detect = false, columns = {types})"
            source = f"read_csv({source}, header => true, trim => false, schema => '{schema}')"
        ours.append(f"CREATE TEMPORARY VIEW {name} AS SELECT * FROM {source}")
        theirs.append(f"CREATE VIEW {name} AS SELECT * FROM {peer_source}")
    return {"rankfold": ";\n".join([*ours, ""]), "duckdb": ";\n".join([*theirs, ""])}


def run(command: list[str], script: str) -> Run:
    cpu, wall = sum(os.times()[2:4]), time.perf_counter()
    done = subprocess.run(command, input=script, capture_output=True, text=True)
    error = done.stderr.partition("\n")[0] or "failed" if done.returncode else ""
    return Run(done.stdout, error, time.perf_counter() - wall, sum(os.times()[2:4]) - cpu)


def cells_agree(ours: str, theirs: str) -> bool:
    """To our last decimal place, since DuckDB divides DECIMALs as DOUBLEs and so may round a tie the other way."""
    try:
        slack = 1.01 * 10.0 ** -len(ours.partition(".")[2]) if "." in ours else 0
        return abs(float(ours) - float(theirs)) <= slack + 1e-9 * abs(float(theirs))
    except ValueError:
        return ours == theirs


def answers_agree(ours: str, theirs: str) -> bool:
    """Rows may come in any order, since ORDER BY leaves ties open."""
    unmatched = list(csv.reader(io.StringIO(theirs)))
    for row in csv.reader(io.StringIO(ours)):
        alike = (i for i, other in enumerate(unmatched) if len(row) == len(other) and all(map(cells_agree, row, other)))
        place = next(alike, None)
        if place is None:
            return False
        del unmatched[place]
    return not unmatched


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rankfold", type=Path)
    parser.add_argument("suite", choices=GENERATORS)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv")
    parser.add_argument("--only", help="query numbers, with commas between them")
    parser.add_argument("--runs", type=int, default=3, help="of each engine, in turns; the median counts")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall")
    parser.add_argument("--options", default="", help="more for Rankfold, as in --options='-n 3 --memory 64M'")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/rankfold-race")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    folder = generate(args.cache, args.suite, args.scale)
    install(args.cache / "env", "python=3.12", "duckdb-cli", "polars")
    suite = json.loads((folder / "suite.json").read_text())
    setup = declarations(folder, args.format, suite["tables"])
    rankfold = [str(args.rankfold), "run", "-", "--no-header", "--null-value", "NULL", *args.options.split()]
    duckdb = [str(args.cache / "env/bin/duckdb"), "-bail", "-csv", "-noheader", "-nullvalue", "NULL"]
    ratios, faults = {}, 0
    print("| Query | Rankfold, s | DuckDB, s | Ratio |\n| --- | --- | --- | --- |")
    for number in map(int, args.only.split(",")) if args.only else range(1, len(suite["queries"]) + 1):
        query = suite["queries"][number - 1]
        turns = [
            (run(rankfold, setup["rankfold"] + query.replace('"', "`")), run(duckdb, setup["duckdb"] + query))
            for _ in range(args.runs)
        ]
        ours, theirs = turns[0]
        mine, peer = (statistics.median(getattr(turn[side], args.clock) for turn in turns) for side in (0, 1))
        if ours.error or not (theirs.error or answers_agree(ours.output, theirs.output)):
            faults += 1
            verdict = ours.error or "the answers differ"
        elif theirs.error:
            verdict = "DuckDB refuses it"
        else:
            ratios[number] = peer / max(mine, 0.001)
            verdict = f"{ratios[number]:.2f}"
        print(f"| {number} | {mine:.2f} | {peer:.2f} | {verdict} |", flush=True)
    if ratios:
        worst = min(ratios, key=ratios.__getitem__)
        mean = statistics.geometric_mean(ratios.values())
        print(f"\nGeometric mean {mean:.2f}, worst {ratios[worst]:.2f} on query {worst}; {faults} failed")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
