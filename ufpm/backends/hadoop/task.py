"""The script that Hadoop Streaming runs. It imports nothing of ufpm until it knows that it can."""

import os
import runpy
import sys


def main() -> None:
    find_problem = runpy.run_path("version_check.py")["find_problem"]  # the job puts it in the working folder
    problem = find_problem(os.environ["UFPM_DRIVER_VERSION"], "ufpm.backends.hadoop.job")
    if problem is None:
        from ufpm.backends.hadoop.job import StageJob

        StageJob.run()
        return
    for _ in sys.stdin.buffer:  # Hadoop fails a task that leaves its input unread
        pass
    message = (
        f"A Hadoop worker {problem}. Install ufpm[hadoop] on every worker, or ship it with mrjob's --setup option."
    )
    if key := os.environ.get("UFPM_PROBLEM_KEY"):  # as output, the message reaches the driver, and not just a log
        sys.stdout.buffer.write(f"{key}\t{message}\n".encode())
    else:
        sys.exit(message)


if __name__ == "__main__":
    main()
