"""The first rows of a result, as a table for a terminal or a notebook."""

import html
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ufpm.results.sets import ResultColumns
from ufpm.results.wording import aligned_numbers, printable


class Preview(NamedTuple):
    title: str
    columns: ResultColumns
    n_hidden: int
    why_empty: str = ""

    def to_text(self) -> str:
        header, *rows = self._rows()
        if not rows:
            return f"{self.title}\n{self.why_empty}".rstrip()
        widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
        aligners = [str.ljust if alignment == "left" else str.rjust for alignment in self._alignments()]
        lines = [self.title]
        for row in [header, *rows]:
            cells = (align(cell, width) for align, cell, width in zip(aligners, row, widths, strict=True))
            lines.append("  ".join(cells).rstrip())
        if self.n_hidden:
            lines.append(f"… and {self.n_hidden:,} more")
        return "\n".join(lines)

    def to_html(self) -> str:
        header, *rows = self._rows()
        caption = f"{self.title}; {len(rows)} are shown" if self.n_hidden else self.title
        if self.why_empty:
            caption = f"{caption}. {self.why_empty}"
        head = self._html_row("th", header)
        body = "".join(self._html_row("td", row) for row in rows)
        # The classes keep MathJax from reading two dollar signs as a formula.
        return (
            f'<table class="dataframe tex2jax_ignore mathjax_ignore"><caption>{html.escape(caption)}</caption>'
            f"<thead>{head}</thead><tbody>{body}</tbody></table>"
        )

    def _html_row(self, tag: str, row: Sequence[str]) -> str:
        cells = (
            f'<{tag} style="text-align: {alignment}">{html.escape(cell)}</{tag}>'
            for cell, alignment in zip(row, self._alignments(), strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    def _alignments(self) -> list[str]:
        return ["right" if isinstance(column, np.ndarray) else "left" for column in self.columns.values()]

    def _rows(self) -> list[tuple[str, ...]]:
        """The header, then the cells of each row."""
        columns = []
        for name, column in self.columns.items():
            cells = aligned_numbers(column) if isinstance(column, np.ndarray) else map(printable, column.texts())
            columns.append([printable(name), *cells])
        return list(zip(*columns, strict=True))
