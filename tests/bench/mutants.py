#!/usr/bin/env python3
"""Scores `rankfold check` on mutants of the merges and serializers in aggregates/.

A mutant counts if its answer on a million rows changes with the rank count. The checker is given no data.
Results are kept in the work folder, so an interrupted run goes on where it stopped.
"""

import argparse
import hashlib
import itertools
import json
import math
import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

AGGREGATES = sorted((Path(__file__).parent / "aggregates").glob("*.c"))
ROWS = 1_000_000
RANKS = [3, 2, 7]
MUTATED_FUNCTIONS = re.compile(r"^static \w+ (?:merge|serialize|deserialize|write_\w+|read_\w+)\(.*?\{\n(.*?)^\}",
                               re.MULTILINE | re.DOTALL)
OPERATORS = {
    "<": ["<=", ">"], "<=": ["<"], ">": [">=", "<"], ">=": [">"], "==": ["!="], "&&": ["||"], "||": ["&&"],
    "+": ["-"], "-": ["+"], "*": ["+"], "/": ["*"], "+=": ["=", "-="], "|=": ["=", "^=", "+="], "<<": [">>"],
    ">>": ["<<"], "&": ["|"], "|": ["&"],
}
NARROWER = {
    "double": ["float"], "int64_t": ["int32_t", "int16_t"], "uint64_t": ["uint32_t", "uint16_t"],
    "size_t": ["uint16_t", "uint8_t"], "uint32_t": ["uint16_t", "uint8_t"], "uint16_t": ["uint8_t"],
}


@dataclass(frozen=True)
class Mutant:
    kind: str
    change: str
    source: str


def mutants_of(source: str) -> Iterator[Mutant]:
    bodies = [match.span(1) for match in MUTATED_FUNCTIONS.finditer(source)]

    def matches(pattern: str) -> list[re.Match[str]]:
        return [match for body in bodies for match in re.compile(pattern, re.MULTILINE).finditer(source, *body)]

    def replacing(kind: str, places: list[re.Match[str]], new: str) -> Mutant:
        text = source
        for place in reversed(places):
            text = text[:place.start(1)] + new + text[place.end(1):]
        line = source.count("\n", 0, places[0].start(1)) + 1
        column = places[0].start(1) - source.rfind("\n", 0, places[0].start(1))
        return Mutant(kind, f"{line}:{column}: {places[0][1]} -> {new}", text)

    for match in matches(r"(?<= )([-+*/<>=&|]+)(?= )"):
        yield from (replacing("operator", [match], new) for new in OPERATORS.get(match[1], []))
    for match in matches(r"(?<![\w.])(\d+)(?![\w.])"):
        number = int(match[1])
        others = sorted({number + 1, abs(number - 1), number // 2} - {number})
        yield from (replacing("constant", [match], str(new)) for new in others)
    for match in matches(r"\b(?:[ij]|same|count) < ([\w>-]+(?:\(call\))?)"):
        for new in (f"{match[1]} - ({match[1]} > 0)", f"{match[1]} / 2", f"({match[1]} < 100 ? {match[1]} : 100)"):
            yield replacing("bound", [match], new)
    # A variable is narrowed wherever it is declared, so that both ends of a serializer still fit.
    declarations = matches(rf"\b({'|'.join(NARROWER)}) (\w+)")
    for declared in dict.fromkeys(match[0] for match in declarations):
        places = [match for match in declarations if match[0] == declared]
        yield from (replacing("narrower type", places, new) for new in NARROWER[places[0][1]])
    for match in matches(r"^ +((?!return|for|const|\w+ \*?\w)[\w*(].*;)$"):
        yield replacing("dropped statement", [match], ";")


def choose_mutants(source: str, count: int) -> list[Mutant]:
    """As many of each kind as there are, in turn, so that the rare kinds are not crowded out."""
    every = list(mutants_of(source))
    random.Random(1).shuffle(every)
    by_kind = [[mutant for mutant in every if mutant.kind == kind] for kind in sorted({m.kind for m in every})]
    return [mutant for turn in itertools.zip_longest(*by_kind) for mutant in turn if mutant][:count]


def write_rows(path: Path) -> None:
    """One group has half the rows, and the others from a few to many. Some lie in one stretch of the file."""
    draw = random.Random(1)
    run = 0
    with open(path.with_suffix(".draft"), "w") as out:
        out.write("k,x,y,n,id,small,run,change,s,path\n")
        for row in range(ROWS):
            key = 0 if draw.random() < 0.5 else int(2 ** draw.expovariate(0.55)) % 200
            key = 200 + row // 150_000 if draw.random() < 0.01 else key
            x = draw.gauss(40 + row * 20 / ROWS, 15)
            run += draw.random() < 0.002
            number, user = draw.randrange(1 << 40), draw.randrange(300_000)
            out.write(f"{key},{x:.6f},{2 * x + draw.gauss(0, 9):.6f},{number},{user % 50_000},{draw.randrange(100)},"
                      f"{run},{draw.randint(-1000, 1000)},user{user},/data/runs/{key}/{row // 1000:04}\n")
    path.with_suffix(".draft").rename(path)


def answers_match(first: str, second: str) -> bool:
    """But for the rounding of doubles."""
    a, b = (re.split(r"(-?\d+\.\d+(?:e[-+]?\d+)?)", text) for text in (first, second))
    return a[::2] == b[::2] and all(
        math.isclose(float(x), float(y), rel_tol=1e-9, abs_tol=1e-9) for x, y in zip(a[1::2], b[1::2]))


class Bench:
    def __init__(self, binary: Path, work: Path) -> None:
        self.binary, self.work = binary.resolve(), work.resolve()
        self.build = hashlib.sha1(self.binary.read_bytes()).hexdigest()
        self.work.mkdir(parents=True, exist_ok=True)
        self.log = self.work / "results.jsonl"
        self.log.touch()
        self.results: dict[str, str] = dict(map(json.loads, self.log.read_text().splitlines()))
        if not (self.work / "rows.csv").exists():
            write_rows(self.work / "rows.csv")

    def run(self, *words: object, cpu_seconds: int) -> subprocess.CompletedProcess[str]:
        limits = ["prlimit", f"--cpu={cpu_seconds}:{cpu_seconds + 1}", "--core=0"]
        env = os.environ | {"RANKFOLD_HOME": str(self.work / "home"), "TMPDIR": str(self.work)}
        return subprocess.run([*limits, str(self.binary), *map(str, words)], cwd=self.work, env=env,
                              capture_output=True, text=True, errors="replace")

    def remembered(self, source: str, question: str, answer: Callable[[Path], str]) -> str:
        path = self.work / f"{hashlib.sha1(source.encode()).hexdigest()[:16]}.c"
        key = f"{path.name} {question}"
        if key not in self.results:
            if not path.exists():
                path.write_text(source)
            self.results[key] = answer(path)
            with open(self.log, "a") as log:
                print(json.dumps([key, self.results[key]]), file=log)
        return self.results[key]

    def truth(self, source: str) -> str:
        def answer(path: Path) -> str:
            [call] = re.findall(r"// call: (.*)", source)
            query = ["sql", "--load", path, "--memory", "1G", f"SELECT k, {call} FROM 'rows.csv' GROUP BY k"]
            alone = self.run(*query, "-n", 1, cpu_seconds=5)
            if alone.returncode != 0:
                return "does not run"
            spread = (self.run(*query, "-n", ranks, cpu_seconds=3) for ranks in RANKS)
            is_same = all(done.returncode == 0 and answers_match(alone.stdout, done.stdout) for done in spread)
            return "same" if is_same else "changes"

        return self.remembered(source, "truth", answer)

    def verdict(self, source: str, seed: int = 1) -> str:
        def answer(path: Path) -> str:
            done = self.run("check", path, "--seed", seed, cpu_seconds=60)
            is_finding = done.returncode == 1 and "FAILED" in done.stdout and "not checked" not in done.stdout
            return "ok" if done.returncode == 0 else "found" if is_finding else "broken"

        return self.remembered(source, f"check {self.build} {seed}", answer)

    def outcome(self, source: str) -> str:
        truth = self.truth(source)
        return truth if truth != "changes" else "found" if self.verdict(source) == "found" else "missed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/mutants"))
    parser.add_argument("--mutants", type=int, default=32, help="of each aggregate")
    parser.add_argument("--seeds", type=int, default=20, help="on which to check each aggregate as it is")
    options = parser.parse_args()
    bench = Bench(options.binary, options.work)
    pool = ThreadPoolExecutor(os.cpu_count())
    for path in AGGREGATES:
        if bench.truth(path.read_text()) != "same":
            sys.exit(f"{path.name} itself depends on the rank count")
    mutants = [(path, mutant) for path in AGGREGATES for mutant in choose_mutants(path.read_text(), options.mutants)]
    outcomes = list(pool.map(bench.outcome, [mutant.source for _, mutant in mutants]))

    def count(*wanted: str) -> Counter[str]:
        return Counter(mutant.kind for (_, mutant), outcome in zip(mutants, outcomes) if outcome in wanted)

    for (path, mutant), outcome in zip(mutants, outcomes):
        if outcome == "missed":
            print(f"missed: {path.name}:{mutant.change}")
    made, changed, found = count("same", "missed", "found"), count("missed", "found"), count("found")
    for kind in sorted(made):
        print(f"{kind}: {made[kind]} mutants, {changed[kind]} change with the rank count, {found[kind]} found")
    print(f"all: {made.total()} mutants, {changed.total()} change with the rank count, {found.total()} found",
          flush=True)
    checks = list(itertools.product(range(1, options.seeds + 1), AGGREGATES))
    verdicts = pool.map(lambda check: bench.verdict(check[1].read_text(), check[0]), checks)
    alarms = [f"{path.name} with --seed {seed}" for (seed, path), verdict in zip(checks, verdicts) if verdict != "ok"]
    print(f"{len(alarms)} false alarms in {len(checks)} checks", *alarms, sep="\n")
    return int(bool(alarms) or found.total() < 0.98 * changed.total())


if __name__ == "__main__":
    sys.exit(main())
