"""What input raises: a row that cannot be read, and a file that can be read in several ways."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ufpm.core.labels import shown


class LayoutError(ValueError):
    """A file that can be read in several ways, or only with an option that was not given.

    Attributes
    ----------
    reason : str
        What is in doubt.
    options : list of dict
        Up to three ways to read the file, likeliest first, as keywords for `read_transactions`.
    previews : list of str
        The first transactions that each way gives.
    """

    def __init__(self, reason: str, options: Sequence[dict[str, Any]] = (), previews: Sequence[str] = ()) -> None:
        super().__init__(reason, options, previews)
        self.reason = reason
        self.options = list(options)
        self.previews = list(previews)

    def __str__(self) -> str:
        return "\n".join(self.lines(_as_keywords, "Pass to read_transactions"))

    def lines(self, spell: Callable[[dict[str, Any]], str], verb: str) -> list[str]:
        """The message, with each way of reading as `spell` writes it."""
        lines = [self.reason]
        if self.options:
            lines.append(f"{verb}:" if len(self.options) == 1 else f"{verb} one of:")
        for position, options in enumerate(self.options):
            lines.append(f"  {spell(options)}")
            if self.previews:
                lines.append(f"      gives {self.previews[position]}")
        return lines


def _as_keywords(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


class BadRow(ValueError):
    """A row that cannot be read, by its index in the block at hand. `remedies` are options under which it could be.

    `text` is the line, if the row is one. It is empty where the line is no longer at hand.
    """

    def __init__(self, row: int, reason: str, text: str | None = None, remedies: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__(row, reason, text, remedies)
        self.row = int(row)
        self.reason = reason
        self.text = text
        self.remedies = list(remedies)

    def __str__(self) -> str:
        return f"Row {self.row}: {self.reason}"

    def at(self, row: int, text: str | None = None) -> "BadRow":
        """The same fault, counted from elsewhere."""
        return BadRow(row, self.reason, text, self.remedies)

    def locate(self, file: str, lines_before: int = 0) -> ValueError:
        """The error for the user, given how much of `file` precedes the block. Lines count from 1, rows from 0."""
        if self.text is None:
            message = f"{file}, row {lines_before + self.row}: {self.reason}"
        else:
            line = f", {shown(self.text)}" if self.text else ""
            message = f"{file}, line {lines_before + self.row + 1}{line}: {self.reason}"
        return LayoutError(message, self.remedies) if self.remedies else ValueError(message)


@contextmanager
def about(name: str, locate: Callable[[BadRow], ValueError] | None = None) -> Iterator[None]:
    """Have the errors of a block of code name the file that they are about. `locate` knows where its rows are."""
    try:
        yield
    except BadRow as error:
        raise (locate(error) if locate else error.locate(name)) from None
    except LayoutError as error:
        raise LayoutError(f"{name}: {error.reason}", error.options) from None
    except (ValueError, TypeError) as error:
        raise ValueError(f"{name}: {error}") from None
