"""From a text file to all its itemsets, beside LCM, which reads and writes files itself."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import peers
from benchmarks.peers import Result
from benchmarks.suite import Case, Suite, best_time, time_fit
from ufpm import FPGrowth, cli


def files(suite: Suite) -> None:
    """ufpm may use all cores, and LCM has one thread."""
    suite.table("files", [{"data": case.name} | _race(suite, case) for case in suite.cases])


def _race(suite: Suite, case: Case) -> dict[str, float | str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "baskets.dat")
        peers.write_baskets(suite.matrix(case), path)
        seconds, itemsets = time_fit(FPGrowth(min_count=case.precise), path)
        arguments = ["mine", str(path), "--min-count", str(case.precise), "--output", f"{folder}/itemsets.csv"]
        command = partial(subprocess.run, [sys.executable, "-P", "-m", "ufpm", *arguments], check=True)
        return {
            "ufpm, fit": seconds,
            "LCM, counting": peers.race(lcm, itemsets, suite.limit, path, case.precise, None),
            "ufpm, to CSV": best_time(partial(cli.main, arguments), 3)[0],
            "LCM, to text": peers.race(lcm, itemsets, suite.limit, path, case.precise, "itemsets.txt"),
            "`ufpm mine`, with Python's start": best_time(command, 3)[0],
        }


def lcm(path: Path, count: int, output: str | None) -> Result:
    """Uno's C program, as the nysol package builds it."""
    from nysol.take import extcore

    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # it reports each run there
    options = {"o": output} if output else {}
    seconds, _ = best_time(lambda: extcore.lcm(type="Ff", i=str(path), sup=count, so="report.txt", **options), 3)
    # It reports a total, then the number of itemsets of each length from 0.
    _total, _n_empty, *n_by_length = map(int, Path("report.txt").read_text().split())
    return Result(seconds, sum(n_by_length), None)
