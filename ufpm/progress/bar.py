"""The progress bar of a long fit."""

import sys
import threading
from typing import Self

from ufpm.progress.events import Advanced, Event, StageStarted, WorkPlanned

DELAY_SECONDS = 2.0
REDRAW_SECONDS = 0.2
_LAYOUT = "{desc} |{bar:30}| {n_fmt}/{total_fmt}{postfix} [{elapsed}]"


class ProgressBar:
    """A listener that draws from a thread of its own, because the driver may be waiting for a cluster."""

    def __init__(self, verbose: bool | None) -> None:
        self._shown = _is_interactive() if verbose is None else verbose
        self._delay = 0 if verbose else DELAY_SECONDS
        self._stage = ""
        self._total = 0
        self._n_done = 0
        self._n_itemsets = 0.0
        self._finished = threading.Event()
        self._painter = threading.Thread(target=self._paint, daemon=True)

    def __call__(self, event: Event) -> None:
        match event:
            case StageStarted(name):
                self._stage = name
            case WorkPlanned(total):
                self._total = total
                self._n_done = 0
            case Advanced(n_done, n_itemsets):
                self._n_done += n_done
                self._n_itemsets += n_itemsets

    def __enter__(self) -> Self:
        if self._shown:
            self._painter.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        if self._shown:
            self._painter.join()

    def _paint(self) -> None:
        if self._delay and self._finished.wait(self._delay):
            return
        from tqdm import tqdm

        with tqdm(desc="ufpm", total=1, bar_format=_LAYOUT, leave=False) as bar:
            bar.start_t -= self._delay  # its clock shows the time of the whole fit
            while not self._finished.wait(REDRAW_SECONDS):
                bar.n = self._n_done
                bar.total = max(self._total, self._n_done, 1)
                bar.set_description_str(f"ufpm {self._stage}", refresh=False)
                bar.set_postfix_str(f"{self._n_itemsets:,.0f} itemsets")


def _is_interactive() -> bool:
    in_notebook = "ipykernel" in sys.modules
    return in_notebook or bool(sys.stderr and sys.stderr.isatty())
