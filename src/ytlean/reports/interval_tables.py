"""Statistics written with their intervals, from columns named `X`, `X_low` and `X_high`."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from ytlean.reports.report import Block, Table
from ytlean.reports.score_wording import span, written

Blocks = list[Block | None]
PLAIN, SHARE = "z.2f", ".0%"


def with_interval(numbers: Mapping[str, Any], name: str, specification: str = PLAIN) -> str:
    """Write a statistic and its 95% interval."""
    bounds = span(numbers[f"{name}_low"], numbers[f"{name}_high"], specification)
    return f"{written(numbers[name], specification)} (95% interval {bounds})"


def _unbroken_span(low: float | None, high: float | None, specification: str) -> str:
    return span(low, high, specification).replace(" ", "\N{NO-BREAK SPACE}")


def interval_cell(value: float | None, low: float | None, high: float | None, specification: str) -> str:
    """Write a value and its interval, so that a narrow column breaks only between the two."""
    return written(value, specification) + ("" if low is None else f" ({_unbroken_span(low, high, specification)})")


def interval_table(
    name: str,
    caption: str,
    rows: "pl.DataFrame | list[dict[str, Any]]",
    columns: Mapping[str, str],
    formats: Mapping[str, str],
    *,
    shown: int = 25,
) -> Table:
    """Make a table in which a column named `X_interval` is written from `X_low` and `X_high`."""
    frame = pl.DataFrame(rows, infer_schema_length=None)
    for column in columns:
        if (value := column.removesuffix("_interval")) != column:
            bounds, style = frame.select(f"{value}_low", f"{value}_high").rows(), formats.get(value, PLAIN)
            spans = pl.Series(column, [_unbroken_span(low, high, style) for low, high in bounds], pl.String)
            frame = frame.with_columns(spans)
    filled = {column: heading for column, heading in columns.items() if frame[column].count()}
    return Table(name, caption, frame, filled, formats, shown)
