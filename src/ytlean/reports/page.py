"""A report as one HTML file that needs no script and no network."""

import io
import itertools
import math
import re
from base64 import b64encode
from collections.abc import Sequence
from datetime import date
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ytlean import __version__
from ytlean.core.output import write_csv
from ytlean.reports import drawing, palette
from ytlean.reports.blocks import Figure, Section, Table

_SECTIONS_NEEDING_CONTENTS = 15
_MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png", "csv": "text/csv"}


def _download(content: bytes, format: str) -> str:
    return f"data:{_MEDIA_TYPES[format]};base64,{b64encode(content).decode()}"


def _inline(svg: str, prefix: str) -> Markup:
    # Each drawing numbers its clip paths and gradients from one, so two on a page would share ids.
    def rename(tag: re.Match[str]) -> str:
        return re.sub(r'( id="|="url\(#)', rf"\g<1>{prefix}-", tag[0])

    # Vega has already escaped the text inside the drawing.
    return Markup(re.sub(r'<[^<>]*(?: id="|="url\(#)[^<>]*>', rename, svg))


def _figure_view(figure: Figure, number: int) -> dict[str, Any]:
    spec = drawing.build_spec(figure)
    wide = drawing.to_svg(spec)
    narrow = drawing.to_svg(spec, width=drawing.PHONE_WIDTH) if drawing.is_resizable(spec) else None
    return {
        "number": number,
        "wide": _inline(wide, f"wide{number}"),
        "narrow": narrow and _inline(narrow, f"narrow{number}"),
        "downloads": {kind: _download(drawing.convert(wide, kind), kind) for kind in drawing.FORMATS},
    }


def _cell(value: object, specification: str | None) -> str:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return format(value, specification or ("z,.2f" if isinstance(value, float) else ",")).replace("-", "−")
    if isinstance(value, date):
        return format(value, specification or "%Y-%m-%d")
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _table_view(table: Table) -> dict[str, Any]:
    frame = table.frame if table.display is None else table.display
    headings = table.columns or {name: name.replace("_", " ").capitalize() for name in frame.columns}
    headings = {name: heading for name, heading in headings.items() if name in frame.columns}
    csv = io.BytesIO()
    write_csv([table.frame], csv)
    return {
        "headings": list(headings.values()),
        "numeric": [frame.schema[name].is_numeric() or frame.schema[name].is_temporal() for name in headings],
        "rows": [
            [_cell(row[name], table.formats.get(name)) for name in headings]
            for row in frame.head(table.rows).iter_rows(named=True)
        ],
        "total": frame.height,
        "download": _download(csv.getvalue(), "csv"),
    }


def render(title: str, summary: str, sections: Sequence[Section]) -> str:
    """Fill the page template."""
    environment = Environment(
        loader=PackageLoader("ytlean.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    numbers = itertools.count(1)
    return environment.get_template("report.html").render(
        title=title,
        summary=summary,
        sections=sections,
        long_report=_SECTIONS_NEEDING_CONTENTS,
        version=__version__,
        palette=palette,
        kind=lambda block: type(block).__name__,
        figure_view=lambda figure: _figure_view(figure, next(numbers)),
        table_view=_table_view,
    )
