"""Puts the results of a speed benchmark into docs/performance.md, with its chart and a copy of every round."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from bench.chart import chart
from bench.results import DEFAULT_PATH, Results
from bench.tables import TABLES
from harness import paths


def fill(page: str, results: Results) -> str:
    """Replaces what stands between `<!-- table NAME -->` and `<!-- end -->`."""
    for name, table in TABLES.items():
        before, opening, rest = page.partition(f"<!-- table {name} -->\n")
        old, closing, after = rest.partition("<!-- end -->")
        if not closing or "<!--" in old:
            raise ValueError(f"the page lacks a marker of the table {name}")
        page = f"{before}{opening}\n{table(results)}\n\n{closing}{after}"
    return page


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.page", description=__doc__)
    parser.add_argument("--results", type=Path, default=DEFAULT_PATH)
    options = parser.parse_args(arguments)
    if not options.results.is_file():
        parser.error(f"{options.results} does not exist: run `make bench-speed`")
    page = paths.REPOSITORY / "docs/performance.md"
    results = Results.read(options.results)
    page.write_text(fill(page.read_text(), results))
    page.with_suffix(".svg").write_text(chart(results))
    results.write(page.with_suffix(".json"))


if __name__ == "__main__":
    main(sys.argv[1:])
