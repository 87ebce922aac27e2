"""Compares a recording with two earlier ones, as exactly as those two agree with each other."""

import difflib
import json
import re
import sys
from collections import Counter
from pathlib import Path


def _without_ids(events):
    return [re.sub(r"\b(?=[a-f]*\d)[0-9a-f]{6,}\b|\d\d:\d\d(:\d\d)?", "ID", it) for it in events]


def _without_numbers(events):
    lines = (line for event in _without_ids(events) for line in event.split("\n"))
    return sorted(re.sub(r"\d+", "N", line) for line in lines)


VIEWS = {"exact": list, "but for ids": _without_ids, "but for order and numbers": _without_numbers}


def compare(first, second, after):
    counts = Counter()
    for file in sorted(first.glob("*.json")):
        if not (after / file.name).exists():
            counts["missing"] += 1
            continue
        one, two, new = (json.loads((at / file.name).read_text()) for at in (first, second, after))
        name = next((name for name, view in VIEWS.items() if view(one) == view(two)), None)
        if name is None:
            counts["varies by itself"] += 1
        elif VIEWS[name](one) == VIEWS[name](new):
            counts[f"same, {name}"] += 1
        elif sorted(VIEWS[name](one)) == sorted(VIEWS[name](new)):
            counts["reordered"] += 1
            print(f"reordered: {file.stem}")
        else:
            counts["DIFFERENT"] += 1
            texts = ("\n".join(VIEWS[name](events)).split("\n") for events in (one, new))
            lines = list(difflib.unified_diff(*texts, n=0, lineterm=""))[2:]
            print(f"## {file.stem} ({name})", *(line[:220] for line in lines[:14]), sep="\n")
    print(dict(counts))
    return 1 if counts["DIFFERENT"] else 0


if __name__ == "__main__":
    sys.exit(compare(*map(Path, sys.argv[1:])))
