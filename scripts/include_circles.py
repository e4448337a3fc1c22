#!/usr/bin/env python3
"""Fails if the subfolders of the sources include each other in a circle."""

import re
import sys
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

LAYERS = ("udaf", "partition", "runtime", "jobs")


def main() -> int:
    root = Path(__file__).resolve().parents[1]
    # A layer's own files, such as runtime/execution.c, tie its subfolders together and are in none.
    uses: dict[str, dict[str, str]] = defaultdict(dict)
    for layer in LAYERS:
        for source in sorted((root / layer).glob("*/**/*.*")):
            name = source.relative_to(root)
            folder = "/".join(name.parts[:2])
            for used in re.findall(r'^#include "(\w+/\w+)/', source.read_text(errors="replace"), re.MULTILINE):
                if used != folder:
                    uses[folder].setdefault(used, str(name))
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        circle = error.args[1]
        for used, folder in zip(circle, circle[1:]):
            print(f"{uses[folder][used]} includes {used}/", file=sys.stderr)
        print("These folders include each other in a circle.", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
