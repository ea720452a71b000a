"""Each folder of the kernels includes only from itself and from those below it."""

import re
from pathlib import Path

import pytest

KERNELS = Path(__file__).parents[2] / "ufpm" / "kernels"
FROM_THE_TOP = [".", "rules", "trie", "search", "search/bases", "tree", "text", "common"]
SOURCES = [path.relative_to(KERNELS) for path in sorted(KERNELS.rglob("*.[hc]pp"))]


def depth(path):
    return FROM_THE_TOP.index(path.parent.as_posix())


def test_every_folder_has_sources():
    assert {source.parent.as_posix() for source in SOURCES} == set(FROM_THE_TOP)


@pytest.mark.parametrize("source", SOURCES, ids=str)
def test_includes_run_only_downward(source):
    for included in map(Path, re.findall(r'#include "(.+)"', (KERNELS / source).read_text("utf-8"))):
        assert included in SOURCES, "an include gives its path from the kernels' folder"
        assert depth(included) >= depth(source)
