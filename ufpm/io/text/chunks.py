"""A text file in chunks of whole rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ufpm import _kernels
from ufpm.io.errors import about
from ufpm.io.files.sources import HEAD_LINES, InputFile, clean
from ufpm.io.options import Options, as_several
from ufpm.io.plan import ReadingPlan
from ufpm.io.text import cleaning


def read_head(sources: Sequence[InputFile], options: Options) -> bytes:
    """The first chunks of the files, until they come to `HEAD_LINES` lines."""
    head = b""
    for source in sources:
        if head.count(b"\n") >= HEAD_LINES:
            break
        head += next(file_chunks(source.name, source.chunks(options.encoding), options)).lstrip(b"\n")
    return head


def file_chunks(file: str, content: Iterable[bytes], options: Options) -> Iterator[bytes]:
    """At least one chunk, with the lines that options leave out blanked. The first is clean, and reaches the data."""
    numbers = [*range(1, options.skip_rows + 1), *as_several(options.drop_lines)]
    from_end = [number for number in numbers if number < 0]
    from_top = {number for number in numbers if number > 0}
    chunks = _blank_at_end(content, from_end) if from_end else iter(content)
    first = b""
    for chunk in chunks:
        with about(file):
            first = clean(first + chunk)
        if from_top:
            *lines, rest = first.split(b"\n", max(from_top))
            kept = [b"" if number in from_top else line for number, line in enumerate(lines, 1)]
            first = b"\n".join([*kept, rest])
            if not rest:
                continue
        if len(cleaning.top_remarks(first)) < len(first):
            break
    yield first
    yield from chunks


def _blank_at_end(chunks: Iterable[bytes], numbers: Sequence[int]) -> Iterator[bytes]:
    """Blank some of the last lines that are not blank already."""
    held = b""
    for chunk in chunks:
        if len(chunk) >= len(held) > 0:  # a shorter one may be the end of the file, and too short for those lines
            yield held
            held = b""
        held += chunk
    lines = held.splitlines()
    filled = [position for position, line in enumerate(lines) if line.strip(b' \t,;"\x1a')]
    for number in numbers:
        if -number <= len(filled):
            lines[filled[number]] = b""
    yield b"\n".join([*lines, b""])


def data_chunks(first: bytes, others: Iterator[bytes], plan: ReadingPlan) -> Iterator[bytes]:
    """A file's chunks, with what stands above its data blanked, and joined wherever a quoted cell runs on."""
    waiting: list[bytes] = []
    for chunk in chain([cleaning.blank_start(first, cleaning.first_lines(first, plan.top_lines))], others):
        waiting.append(cleaning.standard_csv(chunk, plan.sep))
        if not _kernels.ends_in_quotes(waiting[-1], cleaning.parser_sep(plan.sep), len(waiting) > 1):
            yield b"".join(waiting)
            waiting = []
    if waiting:
        yield b"".join(waiting)
