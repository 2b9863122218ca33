"""Whatever `score` is given, as streams of rows."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from io import BufferedIOBase, BytesIO, TextIOBase
from itertools import groupby
from typing import Any

import polars as pl

from ytlean.core.errors import InputError
from ytlean.core.ids import is_one_token, parse_reference
from ytlean.sources.arguments import names_a_file
from ytlean.sources.files import existing_path
from ytlean.sources.tables import Source
from ytlean.sources.values import whole_characters

Columns = Mapping[str, str] | None


class Arguments(tuple[Any, ...]):
    """Command-line arguments, each judged on its own. In a plain list, one odd title must not become a file."""


@dataclass(frozen=True)
class Stream:
    """One input's rows, and their number if it is known."""

    chunks: Callable[[], Iterator[pl.DataFrame]]
    rows: int | None = None


def _of_frame(frame: pl.DataFrame) -> Stream:
    return Stream(lambda: iter([frame]), frame.height)


def _of_source(source: Source, columns: Columns) -> Stream:
    from ytlean.sources.inputs import count_rows, iter_videos

    return Stream(partial(iter_videos, source, columns=columns), count_rows(source))


def _of_titles(titles: Iterable[Any]) -> Stream:
    values = titles if isinstance(titles, list) else list(titles)
    try:
        return _of_frame(pl.Series("title", values, pl.String).to_frame())
    except (TypeError, ValueError):
        # pandas marks a missing title as NaN or NA, and reads a title such as 1984 as a number.
        odd = next((value for value in values if _holds_values(value)), None)
        if odd is not None:
            raise InputError(f"Expected titles, but found a {type(odd).__name__}. Pass rows as a frame.") from None
        return _of_titles(
            [whole_characters(value) if isinstance(value, str) else _scalar_text(value) for value in values]
        )


def _holds_values(value: object) -> bool:
    return _is_frame(value) or (isinstance(value, Iterable) and not isinstance(value, str))


def _scalar_text(value: object) -> str | None:
    return None if str(value) in ("None", "nan", "<NA>", "NaT") else str(value)


def _of_references(references: list[str]) -> Stream:
    from ytlean.workflows.fetch import fetch

    return _of_frame(fetch(references))


def _is_frame(item: object) -> bool:
    return isinstance(item, pl.LazyFrame) or hasattr(item, "columns")


def _kind(item: object) -> str:
    if _is_frame(item):
        return "frame"
    if isinstance(item, BufferedIOBase):
        return "pipe"
    if isinstance(item, os.PathLike) or (isinstance(item, str) and names_a_file(item)):
        return "file"
    return "reference" if isinstance(item, str) and is_one_token(item) and parse_reference(item) else "title"


def _of_kind(kind: str, items: list[Any], columns: Columns) -> list[Stream]:
    if kind == "frame":
        return [_of_source(item, columns) for item in items]
    if kind == "file":
        return [_of_source(existing_path(item), columns) for item in items]
    if kind == "pipe":
        from ytlean.sources.inputs import iter_piped

        return [Stream(partial(iter_piped, item, columns=columns)) for item in items]
    return [_of_references(items) if kind == "reference" else _of_titles(items)]


def open_inputs(inputs: Any, columns: Columns) -> list[Stream]:  # noqa: ANN401
    """Give a stream for each file or frame, and for each run of titles or references."""
    if isinstance(inputs, pl.Series):
        return [_of_frame(inputs.alias("title").to_frame())]
    if isinstance(inputs, TextIOBase):
        inputs = BytesIO(inputs.read().encode(errors="replace"))
    if isinstance(inputs, str | os.PathLike | BufferedIOBase) or _is_frame(inputs):
        inputs = Arguments([inputs])
    if isinstance(inputs, Arguments):
        return [stream for kind, run in groupby(inputs, _kind) for stream in _of_kind(kind, list(run), columns)]
    if isinstance(inputs, Mapping | bytes) or not isinstance(inputs, Iterable):
        raise InputError(f"Cannot score a {type(inputs).__name__}. Pass titles, a path, or a polars or pandas frame.")
    items = list(inputs)
    kind = _kind(items[0]) if items else "title"
    uniform = kind != "title" and all(_kind(item) == kind for item in items)
    if not uniform and any(isinstance(item, os.PathLike) for item in items[:1] + items[-1:]):
        raise InputError("The list mixes paths and titles. Score them in separate calls.")
    return _of_kind(kind if uniform else "title", items, columns)
