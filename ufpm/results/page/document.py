"""Putting a page together from page.html, the style, the scripts and a result's rows."""

import base64
import hashlib
import html
import json
import zlib
from importlib.resources import files
from string import Template

from ufpm.results.page import explanations
from ufpm.results.page.outline import Outline
from ufpm.results.page.payload import Payload

MAX_PAGE_ROWS = 200_000

# In the order in which they run. They share one scope, since modules cannot import each other within one file.
_SCRIPTS = ("dom", "data", "words", "view", "filters", "table", "scale", "scatter", "network", "csv", "main")
_COMPRESSION_LEVEL = 4  # higher ones take several times as long, and save a few per cent


def check_size(n_rows: int) -> None:
    if n_rows > MAX_PAGE_ROWS:
        raise ValueError(
            f"A page holds at most {MAX_PAGE_ROWS:,} rows, and this result has {n_rows:,}. Choose fewer with top, head "
            "or containing, or with top_k or a higher threshold; or write them all as CSV or Parquet."
        )


def render(outline: Outline, title: str | None) -> bytes:
    """The page in UTF-8. Labels reach it only as compressed data and as escaped text."""
    payload = Payload(outline)
    style = _read("style.css")
    scripts = [_read(f"scripts/{name}.js") for name in _SCRIPTS]
    # Only this style and these scripts may run, and nothing may be fetched or sent.
    policy = (
        f"default-src 'none'; script-src {' '.join(map(_digest, scripts))}; style-src {_digest(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    facts = explanations.facts(outline.origin, set(payload.labels)) if outline.origin else {}
    caveats = explanations.caveats(outline.origin) if outline.origin else {}
    main_meanings, other_meanings = _meanings(payload)
    if any(map(outline.interval_of, outline.columns)):
        other_meanings[explanations.heading(outline.interval_name)] = explanations.INTERVAL_MEANING
    page = Template(_read("page.html")).substitute(
        policy=policy,
        style=f"<style>{style}</style>",
        title=html.escape(title or outline.subject),
        subtitle=html.escape(outline.subject if title else ""),
        why_empty=html.escape(outline.why_empty),
        main_meanings=_definitions(main_meanings | caveats),
        facts=_definitions(facts | other_meanings),
        description=_packed(json.dumps(payload.description).encode()),
        arrays=_packed(payload.arrays),
        scripts="\n".join(f"<script>{script}</script>" for script in scripts),
    )
    return page.encode(errors="backslashreplace")


def _meanings(payload: Payload) -> tuple[dict[str, str], dict[str, str]]:
    """By heading: those that are always in sight, and the others."""
    main: dict[str, str] = {}
    others: dict[str, str] = {}
    for name, meaning in payload.meanings.items():
        if name in payload.shown:
            group = main if name in explanations.MAIN_COLUMNS else others
            group[explanations.heading(name)] = meaning
    return main, others


def _definitions(texts: dict[str, str]) -> str:
    entries = (f"<div><dt>{html.escape(term)}</dt><dd>{html.escape(text)}</dd></div>" for term, text in texts.items())
    return "".join(entries)


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _packed(data: bytes | bytearray) -> str:
    return base64.b64encode(zlib.compress(data, _COMPRESSION_LEVEL)).decode()
