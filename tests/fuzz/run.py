#!/usr/bin/env python3
"""Build the libFuzzer targets with Clang, ASan and UBSan, and run them one after another.

Each starts from the files and queries of tests/ and the docs. The inputs that it finds
are kept in the build folder for the next run, and so is any input that fails.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TARGETS = sorted(source.stem for source in HERE.glob("*.c"))
SUFFIXES = {"csv": (".csv", ".dat"), "sql": (".sql",), "descriptor": (".yaml", ".json"), "parquet": ()}
SUFFIXES["json"] = (".json", ".jsonl")


def seeds(target: str) -> Iterator[str]:
    for path in sorted(ROOT.glob("tests/cases/*.toml")):
        for case in tomllib.loads(path.read_text()).values():
            files = case.get("files", {}) | {"query.sql": case.get("sql")}
            yield from (text for name, text in files.items() if name.endswith(SUFFIXES[target]) and type(text) is str)
    for path in sorted(ROOT.glob("docs/*.md")):
        blocks = re.findall(r"^```(\w+)\n(.*?)^```", path.read_text(), re.MULTILINE | re.DOTALL)
        yield from (text for language, text in blocks if f".{language}" in SUFFIXES[target])


def fuzz(target: str, folder: Path, seconds: int) -> bool:
    corpus = folder / f"{target}-corpus"
    corpus.mkdir(exist_ok=True)
    for path in ROOT.glob(f"tests/{target}/*.{target}"):
        shutil.copy(path, corpus)
    for number, text in enumerate(seeds(target)):
        choices = bytes([number % 256, 0, number % 4, 128]) if target == "csv" else b""
        (corpus / f"seed-{number}").write_bytes(choices + text.encode())
    options = [f"-max_total_time={seconds}", "-timeout=60", f"-artifact_prefix={folder}/{target}-"]
    options.append("-max_len=32768" if target == "parquet" else "-max_len=4096")
    return subprocess.run([str(folder / f"fuzz_{target}"), *options, str(corpus)]).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("--build", type=Path, default=ROOT / "build/fuzz")
    args = parser.parse_args()
    compilers = ["-DCMAKE_C_COMPILER=clang", "-DCMAKE_CXX_COMPILER=clang++"]
    subprocess.run(["cmake", "-S", HERE, "-B", args.build, *compilers, "--log-level=WARNING"], check=True)
    targets = [args.only] if args.only else TARGETS
    programs = [f"fuzz_{target}" for target in targets]
    subprocess.run(["cmake", "--build", args.build, "-j", str(os.cpu_count()), "--target", *programs], check=True)
    failed = [target for target in targets if not fuzz(target, args.build, args.seconds)]
    print(f"findings in: {', '.join(failed)}" if failed else "no findings")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
