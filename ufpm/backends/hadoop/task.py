"""The script that Hadoop Streaming runs. It imports nothing of ufpm until it knows that it can."""

import os
import sys

PROBLEM = b"!"  # the key of a line that tells the driver why a worker cannot work


def main() -> None:
    wanted = os.environ["UFPM_DRIVER_VERSION"]
    try:
        import ufpm

        found = f"version {ufpm.__version__}"
        if ufpm.__version__ == wanted:
            import ufpm._kernels
            from ufpm.backends.hadoop.job import StageJob
    except ImportError as error:
        found = f"none that loads ({error})"
    if found == f"version {wanted}":
        StageJob.run()
        return
    for _ in sys.stdin.buffer:  # Hadoop fails a task that leaves its input unread
        pass
    problem = (
        f"A Hadoop worker needs ufpm[hadoop] {wanted} for {sys.executable}, but has {found}. Install it on every "
        "worker, or ship it with mrjob's --setup option."
    )
    sys.stdout.buffer.write(PROBLEM + b"\t" + " ".join(problem.split()).encode() + b"\n")


if __name__ == "__main__":
    main()
