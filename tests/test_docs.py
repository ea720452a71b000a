"""The code in the docstrings, the README and the manual runs, and prints what they say."""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
PRINTED_IN_COMMENT = re.compile(r"^\s*print\(.*\)  # (.*)$", re.MULTILINE)
PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if BLOCK.search(page.read_text("utf-8"))
]
SOURCES = [source for source in sorted(ROOT.glob("ufpm/**/*.py")) if ">>>" in source.read_text("utf-8")]


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_docstrings(source):
    module = importlib.import_module(".".join(source.relative_to(ROOT).with_suffix("").parts))
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages(page, tmp_path, request):
    """A page's Python blocks are one program. A text block after one, or a comment after a print, is its output."""
    blocks = BLOCK.findall(page.read_text("utf-8"))
    if any("pyspark" in code for _, code, _ in blocks):
        request.getfixturevalue("java")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "MPLBACKEND": "agg"}
    for language, command in [("python", [sys.executable, "-c"]), ("bash", ["bash", "-ec"])]:
        if program := "".join(code for kind, code, _ in blocks if kind == language):
            done = subprocess.run([*command, program], cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
            for kind, _, printed in blocks:
                assert kind != language or printed in done.stdout
            assert set(PRINTED_IN_COMMENT.findall(program)) <= set(done.stdout.splitlines())
