"""The command's standard streams, when they are closed, full or slow. Nothing may be lost in silence."""

import os
import resource
import signal
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "ufpm", "mine"]
N_ITEMS = 16


@pytest.fixture
def baskets(tmp_path):
    """A file whose itemsets take far more than a pipe holds."""
    path = tmp_path / "baskets.txt"
    path.write_text(f"{' '.join(map(str, range(N_ITEMS)))}\n" * 2)
    return path


@pytest.fixture(params=["", "1"], ids=["buffered", "unbuffered"])
def environment(request):
    return os.environ | {"PYTHONUNBUFFERED": request.param}


def without(descriptor, *arguments):
    return subprocess.run(
        [*COMMAND, *arguments], capture_output=True, text=True, preexec_fn=lambda: os.close(descriptor)
    )


def test_a_full_disk_is_an_error(baskets, environment, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    with (tmp_path / "out.csv").open("wb") as file:
        command = [*COMMAND, baskets, "--max-len", "2"]
        done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, env=environment, preexec_fn=limit_files)
    assert (done.returncode, done.stderr) == (1, b"ufpm: [Errno 27] File too large\n")


def test_no_line_is_lost_when_the_command_is_suspended_in_a_write(baskets, environment):
    with subprocess.Popen([*COMMAND, baskets], stdout=subprocess.PIPE, env=environment) as process:
        text = b""
        while piece := process.stdout.read(2**17):
            text += piece
            if process.poll() is None:
                process.send_signal(signal.SIGSTOP)
                os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                process.send_signal(signal.SIGCONT)
    assert (process.returncode, text.count(b"\n")) == (0, 2**N_ITEMS)


def test_a_closed_output_is_refused_unless_there_is_a_file(baskets, tmp_path):
    refused = without(1, baskets)
    assert refused.returncode == 1 and refused.stderr.startswith("ufpm: Standard output is closed")
    assert without(1, baskets, "--max-len", "1", "--output", tmp_path / "out.csv").returncode == 0
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 1 + N_ITEMS


def test_remarks_stay_out_of_the_result_when_standard_error_is_closed(baskets):
    assert without(2, baskets, "--min-count", "3").stdout == "support,itemsets,count\n"
