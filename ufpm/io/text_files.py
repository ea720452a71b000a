"""Text files as parts: each file's header says what its columns are for, and its chunks are parsed on threads."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from ufpm import _kernels
from ufpm._kernels import CellRole
from ufpm.io import lines
from ufpm.io.casting import typed_ids
from ufpm.io.errors import BadRow, about, shown
from ufpm.io.files import partition_values
from ufpm.io.format import Format, find_header, wanted_names
from ufpm.io.headings import TOP_ROWS, Row, extent, header_names, is_values
from ufpm.io.options import Options, column_positions
from ufpm.io.parts import Part
from ufpm.io.sources import HEAD_LINES, InputFile
from ufpm.io.survey import LAST
from ufpm.io.text import CellPlan, ParsedChunk, parse_chunk
from ufpm.io.threads import in_order

_PLANNING_LINES = 4 * TOP_ROWS


class _Chunk(NamedTuple):
    source: InputFile
    number: int
    """Its place among the chunks of that file."""
    text: bytes
    plan: CellPlan


def read_head(sources: Sequence[InputFile], options: Options) -> bytes:
    """The first `HEAD_LINES` lines of the files together."""
    head = b""
    for source in sources:
        n_wanted = HEAD_LINES - head.count(b"\n")
        if n_wanted <= 0:
            break
        with closing(_chunks(source, options)) as chunks:
            first = next((chunk for chunk in chunks if not chunk.isspace()), b"")
        skipped = first[: options.skip_rows]
        head += lines.first_lines(skipped.lstrip(b"\n") + first[len(skipped) :], n_wanted)
    return head


def head_lines(files: Sequence[str]) -> list[str]:
    """The first lines of local text files, for `detect_format`."""
    return read_head([InputFile(file) for file in files], Options()).decode().split("\n")[:-1]


def _chunks(source: InputFile, options: Options) -> Generator[bytes, None, None]:
    """A file's chunks, with the lines to skip blanked. They are clean up to the first that has other lines."""
    n_to_skip = options.skip_rows
    n_before = 0
    chunks = source.chunks(options.encoding)
    with closing(chunks):
        for chunk in chunks:
            try:
                chunk = lines.clean(chunk)
            except BadRow as error:
                raise error.locate(source.name, n_before) from None
            skipped = lines.first_lines(chunk, n_to_skip)
            n_to_skip -= skipped.count(b"\n")
            n_before += skipped.count(b"\n")
            yield lines.blank_start(chunk, skipped)
            if not n_to_skip and len(skipped) < len(chunk):
                break
        yield from chunks


def text_parts(sources: Sequence[InputFile], format: Format, options: Options) -> Iterator[Part]:
    def parse(chunk: _Chunk) -> tuple[_Chunk, ParsedChunk | BadRow]:
        try:
            chunk = chunk._replace(text=lines.clean(chunk.text))
            parsed = parse_chunk(chunk.text, format, chunk.plan, options)
        except BadRow as error:  # only the lines before it, once they are counted, give its line
            return chunk, error
        keys = {key: typed_ids(parsed.columns[key]) for key in options.keys if key in parsed.columns}
        return chunk, parsed._replace(columns=parsed.columns | keys)

    lines_before = 0
    for chunk, parsed in in_order(parse, chain.from_iterable(_planned(source, format, options) for source in sources)):
        starts_file = chunk.number == 0
        if starts_file:
            lines_before = 0
        if isinstance(parsed, BadRow):
            raise parsed.locate(chunk.source.name, lines_before)
        locate = partial(_locate, chunk.source, chunk.number, lines_before, format, options)
        yield Part(chunk.source.name, starts_file, parsed.entries, parsed.columns, locate)
        lines_before += parsed.n_lines


def _locate(
    source: InputFile, number: int, lines_before: int, format: Format, options: Options, error: BadRow
) -> ValueError:
    """The error for a row that proved bad only beside later ones. Its chunk is read again, so that no text is held."""
    chunk = next(islice(_planned(source, format, options), number, None))
    text = lines.clean(chunk.text)
    line = int(parse_chunk(text, format, chunk.plan, options).lines[error.row])
    return error.at(line, lines.line_text(text, line)).locate(source.name, lines_before)


def _planned(source: InputFile, format: Format, options: Options) -> Iterator[_Chunk]:
    """A file's chunks, with what stands above its data blanked."""
    chunks = _chunks(source, options)
    first = b""
    for chunk in chunks:
        first += chunk
        if not first.isspace():
            break
    first = lines.blank_start(first, lines.top_remarks(first))
    if first.isspace() or not first:
        first += b"".join(map(lines.clean, chunks))
    with about(source.name):
        planned = _plan(first, source.name, format, options)
    if planned is None:
        return
    plan, above = planned
    texts: Iterator[bytes] = chain([lines.blank_start(first, above)], chunks)
    if format.cells_span_lines:
        texts = _whole_rows(texts, format.sep)
    for number, text in enumerate(texts):
        yield _Chunk(source, number, text, plan)


def _whole_rows(chunks: Iterator[bytes], sep: str) -> Iterator[bytes]:
    """The chunks, joined wherever a quoted cell runs from one into the next."""
    waiting: list[bytes] = []
    for chunk in chunks:
        inside = _kernels.ends_in_quotes(chunk, sep, bool(waiting))
        waiting.append(chunk)
        if not inside:
            yield b"".join(waiting)
            waiting = []
    if waiting:
        yield b"".join(waiting)


def _plan(first: bytes, file: str, format: Format, options: Options) -> tuple[CellPlan, bytes] | None:
    """What each cell is for, and the lines down to the header; or None for a table's file that has no rows."""
    if format.layout == "baskets" and not format.header and not options.columns:
        return CellPlan(), b""
    blank = first[: len(first) - len(first.lstrip(b"\n"))]
    top = lines.first_lines(first, len(blank) + _PLANNING_LINES)[len(blank) :]
    rows = _kernels.split_lines(top, format.sep, format.cells_span_lines)
    folders = list(partition_values(file))
    start = find_header(rows, format.layout, options, wanted_names(options, folders))
    if start is None:
        if top.translate(None, format.sep.encode() + b'" \t\n'):
            raise ValueError("a quote in its first row is never closed.")
        return None

    body = [row for row in rows[start + 1 :] if any(row)]
    header_line = b""
    if format.header:
        names = header_names(rows[start], body)
        above = _lines_of(top, rows[: start + 1])
        if not is_values(rows[start]):  # or a row of data could be written alike
            header_line = above[len(_lines_of(top, rows[:start])) :]
    else:
        body = [rows[start], *body]
        width = max(map(extent if format.layout == "matrix" else len, body))
        names = [str(position) for position in range(width)]
        has_title = any(map(any, rows[:start]))
        above = _lines_of(top, rows[:start]) if has_title and format.layout == "matrix" else b""
    plan = _row_plan(names, body, format, options, folders)
    return replace(plan, header_line=header_line), blank + above


def _lines_of(text: bytes, rows: Sequence[Row]) -> bytes:
    """The lines of the text's first rows."""
    return lines.first_lines(text, sum(1 + "".join(row).count("\n") for row in rows))


def _row_plan(names: Row, body: Sequence[Row], format: Format, options: Options, folders: Sequence[str]) -> CellPlan:
    width = max([extent(names), *(extent(row) for row in body if format.layout in ("baskets", "long"))])
    if format.header and format.layout == "long" and not any(isinstance(c, int) for _, c in options.columns):
        width = extent(names)
    names = [*names, *[""] * width][:width]
    ignores_last_cell = format.layout == "baskets" and LAST in options.dropped
    positions = column_positions(options, names, folders)
    if ignores_last_cell:
        del positions[LAST]

    usual = {"baskets": CellRole.item, "long": CellRole.ignored, "matrix": CellRole.number, "table": CellRole.text}
    roles = [usual[format.layout]] * width
    called: list[Any] = [" ".join(name.split()) if "\n" in name else name for name in names]
    if format.layout in ("matrix", "table"):
        _set_unnamed_aside(roles, names, body, set(positions.values()))
    by_option = {"item": CellRole.item, "probability": CellRole.number, "drop": CellRole.ignored}
    for option, column in options.columns:
        if column in positions:
            roles[positions[column]] = by_option.get(option, CellRole.text)
            called[positions[column]] = column

    needed = [
        position for column, position in positions.items() if column not in [*options.dropped, *options.items[1:]]
    ]
    min_cells = max(needed, default=-1) + 1
    further = CellRole.surplus
    if format.layout == "baskets":
        further = CellRole.item
    elif format.layout == "long" and not format.header:
        further = CellRole.ignored
    elif format.layout != "long":
        min_cells = width
    text_columns = tuple(name for name, role in zip(called, roles, strict=True) if role == CellRole.text)
    return CellPlan((*roles, further), tuple(names), text_columns, min_cells, ignores_last_cell)


def _set_unnamed_aside(roles: list[CellRole], names: Row, body: Sequence[Row], used: set[int]) -> None:
    """An unnamed first column is an index, and another may be empty. The rest become labels, so must differ."""
    leading = True
    for position, name in enumerate(names):
        leading = leading and name in ("", "Unnamed: 0")
        if leading:
            roles[position] = CellRole.ignored
        elif not name and not any(row[position] for row in body if position < len(row)):
            roles[position] = CellRole.surplus
    kept = {
        at: name for at, name in enumerate(names) if at not in used and roles[at] in (CellRole.number, CellRole.text)
    }
    counts = Counter(kept.values())
    for position, name in kept.items():
        if counts[name] > 1 or not name:
            raise ValueError(
                f"every column but the first needs a name of its own, but {counts[name]} have {shown(name)}. "
                f"drop=[{position}] leaves out the one at position {position}."
            )
    if not kept:
        raise ValueError("no column is left to hold items.")
