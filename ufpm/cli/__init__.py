"""The ``ufpm`` command."""

import re
import sys
from collections.abc import Sequence

from ufpm.backends.local import thread_count
from ufpm.cli import output, reading
from ufpm.cli.answer import answer
from ufpm.cli.flags import flag
from ufpm.cli.options import CHOOSING, MINING, RULES, SUBGROUPS, parser
from ufpm.cli.trust import TRUST
from ufpm.core.threads import limited_to
from ufpm.results.wording import printable

_INTERRUPTED = 130  # what a shell reports after Ctrl-C
_LONGEST_LINE = 2000


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    n_threads = thread_count(arguments.n_jobs) if "n_jobs" in arguments else None
    try:
        output.check_destinations(arguments)
        with limited_to(n_threads):
            result, remark = answer(arguments)
            output.write(result, arguments)
        if remark:
            _tell(remark)
    except BrokenPipeError:  # the reader has seen enough, as with `| head`
        pass
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (ValueError, TypeError, OSError, ImportError, RuntimeError, MemoryError) as error:
        _tell(_message(error))
        return 1
    return 0


def _tell(message: str) -> None:
    if sys.stderr is not None:  # if it is closed, print would put the message into the result
        print(f"ufpm: {message}", file=sys.stderr)


def _message(error: Exception) -> str:
    """One line, with the flags that stand for the Python parameters that it names."""
    if lines := reading.explain(error):
        return "\n".join(printable(line, _LONGEST_LINE) for line in lines)
    text = printable(" ".join(str(error).splitlines()) or "out of memory", _LONGEST_LINE)
    flags = [
        flag(name) for name in reading.READING | MINING | CHOOSING | RULES | TRUST | SUBGROUPS if _names(text, name)
    ]
    return f"{text} (Here: {', '.join(flags)}.)" if flags else text


def _names(text: str, parameter: str) -> bool:
    """A parameter that is also a plain word, such as `item`, counts only before an equals sign."""
    ending = r"\b" if "_" in parameter else "="
    return re.search(rf"\b{parameter}{ending}", text) is not None
