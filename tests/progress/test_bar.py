import sys

import pytest

from ufpm import FPGrowth
from ufpm.progress import bar


@pytest.mark.parametrize(
    ("terminal", "verbose", "shown"),
    [(False, None, False), (True, None, True), (True, False, False), (False, True, True)],
)
def test_the_progress_bar_shows_on_a_terminal(monkeypatch, capsys, terminal, verbose, shown):
    monkeypatch.setattr(bar, "DELAY_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    FPGrowth(verbose=verbose).fit([["a"]])
    assert ("ufpm" in capsys.readouterr().err) == shown
