"""The benchmarks run on tiny data. They check their own answers, and no time is looked at."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run(out, *arguments, **environment):
    """The names of the tables and pictures that it wrote."""
    inherited = {name: value for name, value in os.environ.items() if name != "HADOOP_HOME"}
    # The checkout goes last on the path, so that an installed ufpm is not hidden by its source.
    program = f"import sys; sys.path.append({str(ROOT)!r}); from benchmarks.__main__ import main; main()"
    command = [sys.executable, "-c", program, "--tiny", "--out", out, *arguments]
    done = subprocess.run(command, cwd=out, capture_output=True, text=True, env=inherited | environment, timeout=600)
    assert done.returncode == 0, done.stderr
    assert "another answer" not in done.stdout and "failed" not in done.stdout
    return {path.name for path in out.iterdir()}


def test_they_write_all_that_the_manual_includes(tmp_path):
    included = {path.name for path in (ROOT / "docs" / "measured").iterdir()}
    assert included - run(tmp_path, "--no-clusters") == {"mllib.md", "spark-job.md"}


def test_those_on_spark(tmp_path, java):
    assert {"mllib.md", "spark-job.md"} <= run(tmp_path, "mllib", "spark_job", **java)
