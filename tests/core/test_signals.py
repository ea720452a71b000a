"""SIGTERM lets a block tidy up, and still ends the process."""

import signal
import subprocess
import sys

from ufpm.core.signals import unwinding_on_sigterm

PROGRAM = """
import signal
from ufpm.core.signals import unwinding_on_sigterm
with unwinding_on_sigterm():
    try:
        with unwinding_on_sigterm():
            signal.raise_signal(signal.SIGTERM)
    finally:
        signal.raise_signal(signal.SIGTERM)
        print("tidied", flush=True)
print("went on")
"""


def test_the_block_tidies_up_and_then_the_process_ends_by_the_signal():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (-signal.SIGTERM, "tidied\n", "")


def test_a_handler_of_the_program_stays():
    heard = []
    before = signal.signal(signal.SIGTERM, lambda number, _: heard.append(number))
    try:
        with unwinding_on_sigterm():
            signal.raise_signal(signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, before)
    assert heard == [signal.SIGTERM]
