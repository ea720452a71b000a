"""Other miners. Each runs on one thread in a process of its own, with its input prepared and its time limited."""

import contextlib
import io
import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from scipy import sparse

from benchmarks.suite import best_time, check_agree
from ufpm import Itemsets, Rules


class Result(NamedTuple):
    seconds: float
    n_rows: int  # itemsets or rules
    total: float | None  # of the counts


def rows_of(X: sparse.csr_array) -> Iterator[tuple[list[int], list[float]]]:
    return ((X.indices[a:b].tolist(), X.data[a:b].tolist()) for a, b in pairwise(X.indptr))


def write_baskets(X: sparse.csr_array, path: Path) -> None:
    path.write_text("".join(" ".join(map(str, items)) + "\n" for items, _ in rows_of(X)))


def pyfim(X: sparse.csr_array, count: int, target: str = "s") -> Result:
    """The faster of its FP-growth and its Eclat. It takes the itemset in every transaction for the empty set."""
    import fim

    baskets = [items for items, _ in rows_of(X)] + [[]]
    runs = (best_time(lambda f=f: f(baskets, target, supp=-count, zmin=1), 3) for f in (fim.fpgrowth, fim.eclat))
    return min(Result(seconds, len(found), sum(count for _, count in found)) for seconds, found in runs)


def pyfim_counting(X: sparse.csr_array, count: int) -> Result:
    import fim

    baskets = [items for items, _ in rows_of(X)] + [[]]
    seconds, spectrum = best_time(lambda: fim.fpgrowth(baskets, supp=-count, zmin=1, report="#"))
    return Result(seconds, int(sum(spectrum.values())), sum(count * n for (_, count), n in spectrum.items()))


def rusket(X: sparse.csr_array, count: int) -> Result:
    os.environ["RAYON_NUM_THREADS"] = "1"
    import rusket

    matrix, support = sparse.csr_matrix(X), (count - 0.5) / X.shape[0]
    seconds, found = best_time(lambda: rusket.fpgrowth(matrix, support, use_colnames=False))
    return Result(seconds, len(found), found["support"].sum() * X.shape[0])


def mlxtend(X: sparse.csr_array, count: int) -> Result:
    import pandas as pd
    from mlxtend.frequent_patterns import fpgrowth

    frame = pd.DataFrame(X.toarray())
    seconds, found = best_time(lambda: fpgrowth(frame, (count - 0.5) / X.shape[0]), 1)
    return Result(seconds, len(found), found["support"].sum() * X.shape[0])


def spmf_uapriori(X: sparse.csr_array, count: int) -> Result:
    """By its own clock, which leaves out starting Java and reading the file."""
    jar = next(Path(find_spec("spmf").origin).parent.rglob("spmf.jar"))
    lines = (" ".join(f"{item + 1}({p})" for item, p in zip(*row, strict=True)) for row in rows_of(X))
    Path("in.txt").write_text("\n".join(lines))
    command = ["java", "-jar", jar, "run", "UApriori", "in.txt", "out.txt", str(count)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    counts = [float(line.rpartition(":")[2]) for line in Path("out.txt").read_text().splitlines()]
    return Result(int(re.search(r"Total time ~ ?(\d+) ms", printed)[1]) / 1000, len(counts), sum(counts))


def pami_pufgrowth(X: sparse.csr_array, count: int) -> Result:
    from PAMI.uncertainFrequentPattern.basic.PUFGrowth import PUFGrowth

    Path("in.txt").write_text("".join(":".join("\t".join(map(str, half)) for half in row) + "\n" for row in rows_of(X)))
    miner = PUFGrowth("in.txt", count, "\t")
    with contextlib.redirect_stdout(io.StringIO()):
        seconds, _ = best_time(miner.mine, 1)
    return Result(seconds, len(miner.getPatterns()), sum(miner.getPatterns().values()))


_MODULES = {"pyfim": "fim", "rusket": "rusket", "mlxtend": "mlxtend", "spmf": "spmf", "pami": "PAMI", "lcm": "nysol"}


def race(peer: Callable[..., Result], ours: Itemsets | Rules, limit: float, *arguments: Any) -> float | str:
    """The peer's seconds if its answer is ours; else what happened."""
    package = peer.__name__.partition("_")[0]
    if not find_spec(_MODULES[package]) or (package == "spmf" and not shutil.which("java")):
        return "not installed"
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        process = context.Process(target=_work, args=(sender, folder, peer, arguments))
        process.start()
        sender.close()
        receiver.recv()
        try:
            if not receiver.poll(limit):
                return f"over {limit:g}"
            result = receiver.recv()
            check_agree(peer.__name__, result[1:], ours)
        except EOFError:
            return "failed"
        except AssertionError as error:
            print(error)
            return "another answer"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.join()
    return float(result.seconds)


def _work(sender: Any, folder: str, peer: Callable[..., Result], arguments: tuple[Any, ...]) -> None:
    os.setpgrp()  # so that its own children stop with it
    os.chdir(folder)
    sender.send("started")
    sender.send(peer(*arguments))
