"""Runs the named benchmarks, or all of them, and prints one Markdown table."""

import pkgutil
import sys
from importlib import import_module

import benchmarks
from benchmarks.figure import Figure
from squad_fleet.core.escape import table


def row(figure: Figure) -> list[str]:
    """Return a figure's cells in the table."""
    target = f"{figure.target}: MISSED" if figure.missed else figure.target
    return [figure.case, f"{round(figure.value, 2):g} {figure.unit}", target, figure.beside]


def main(names: list[str]) -> int:
    """Measure and print, and return 1 if a target was missed."""
    everything = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    figures: list[Figure] = []
    for name in names or [name for name in everything if name != "__main__"]:
        if measure := getattr(import_module(f"benchmarks.{name}"), "measure", None):
            print(f"Measuring {name}", file=sys.stderr)
            figures += measure()
    print(table(["Case", "Measured", "Target", "Beside it"], map(row, figures)))
    return int(any(figure.missed for figure in figures))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
