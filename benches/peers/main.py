"""Runs the scenarios in `scenarios/`, each of which has a function `run(bench)`."""

import argparse
import importlib
import os
import shutil
import sys
from pathlib import Path

from harness import Bench


def main() -> int:
    known = sorted(file.stem for file in Path(__file__).with_name("scenarios").glob("[a-z]*.py"))
    parser = argparse.ArgumentParser(description="Times zstore beside its peers.")
    parser.add_argument("--scale", type=float, default=1, help="a fraction of the full sizes")
    parser.add_argument("--runs", type=int, default=1, help="judge by the median of so many")
    parser.add_argument("scenarios", nargs="*", help=f"any of {', '.join(known)}; all by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenarios) - set(known):
        parser.error(f"there is no scenario {', '.join(sorted(unknown))}")

    home = Path("target/peers").resolve()
    misses: list[str] = []
    for name in arguments.scenarios or known:
        scratch = home / "scratch"
        bench = Bench(Path(os.environ["ZSTORE"]).resolve(), home / "data", scratch, arguments.scale)
        for _ in range(arguments.runs):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(parents=True)
            print(f"\n{name}")
            importlib.import_module(f"scenarios.{name}").run(bench)
        shutil.rmtree(scratch)
        if arguments.runs > 1:
            print(f"\n{name}: the median of {arguments.runs} runs")
            bench.report_medians()
        misses += bench.misses
    print("\nmissed: " + "; ".join(misses) if misses else "\nevery target holds")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
