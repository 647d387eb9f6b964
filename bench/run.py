"""Measures trueup, Terraform and octoDNS in the sandbox, and prints two Markdown tables.

Exits with 1 if a target is missed, and with 2 if a run did not do its job.
"""

import argparse
import sys

from bench.figures import Figures, Target
from bench.rows import ROWS, warm_up
from bench.stage import Failed, open_stage


def main() -> int:
    parser = argparse.ArgumentParser("make bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; by default all")
    chosen = parser.parse_args().rows or list(ROWS)
    if unknown := [name for name in chosen if name not in ROWS]:
        parser.error(f"no such row: {', '.join(unknown)}. Choose from: {', '.join(ROWS)}.")

    targets: list[tuple[str, Target]] = []
    failed = False
    _line("Work", "Tool", "Records", "Requests", "Throttled", "Seconds", "CPU seconds", "Peak MB")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    with open_stage() as stage:
        warm_up(stage)
        for name in chosen:
            stage.clear()
            title, row = ROWS[name]
            try:
                for index, result in enumerate(row(stage)):
                    if isinstance(result, Target):
                        targets.append((title, result))
                    else:
                        _figures("" if index else title, result)
            except Failed as failure:
                print(f"The row {name} failed. {failure}", file=sys.stderr)
                failed = True

    print()
    _line("Work", "trueup's", "Measured", "At most", "Verdict")
    print("|---|---|--:|--:|---|")
    for title, (what, measured, limit) in targets:
        _line(title, what, f"{round(measured, 2):g}", f"{limit:g}", "met" if measured <= limit else "MISSED")
    return 2 if failed else any(target.measured > target.limit for _, target in targets)


def _figures(title: str, figures: Figures) -> None:
    tool, size, run = figures
    times = (f"{seconds:.{3 if run.seconds < 0.5 else 1}f}" for seconds in (run.seconds, run.cpu))
    _line(title, tool, size, f"{run.requests:,}", str(run.throttled), *times, f"{run.megabytes:,.0f}")


def _line(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    sys.exit(main())
