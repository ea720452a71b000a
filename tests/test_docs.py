"""The code in the docstrings, the README and the manual runs, and prints what they say."""

import doctest
import importlib
import os
import re
import shlex
import shutil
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
OPTIONAL_PACKAGES = ["matplotlib", "mrjob", "pandas", "polars", "pyspark", "python_calamine", "xlsxwriter"]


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


def test_readme_needs_no_extra(tmp_path):
    """The README installs no extra before its example and its commands."""
    stand_ins = tmp_path / "stand_ins"
    stand_ins.mkdir()
    for package in OPTIONAL_PACKAGES:
        (stand_ins / f"{package}.py").write_text(f"raise ModuleNotFoundError({package!r}, name={package!r})")
    search_path = os.pathsep.join([str(stand_ins), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": search_path}

    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    baskets = [("tea", "milk"), ("bread", "jam")] * 50
    purchases = [f"{order},{product}\n" for order, basket in enumerate(baskets) for product in basket]
    (tmp_path / "your-sales.csv").write_text("order,product\n" + "".join(purchases))

    readme = (ROOT / "README.md").read_text("utf-8")
    commands = [["-m", "ufpm", *shlex.split(arguments)] for arguments in re.findall(r"\.venv/bin/ufpm (.*)", readme)]
    programs = [["-c", code] for language, code, _ in BLOCK.findall(readme) if language == "python"]
    assert commands and programs
    for arguments in commands + programs:
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
