"""The report that every analysis returns: one page, its numbers, its tables and its figures."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from ytlean.core.atomic import atomic_file
from ytlean.core.errors import InputError
from ytlean.reports import drawing
from ytlean.reports.blocks import Block, Caution, Figure, Headlines, Section, Table

__all__ = [
    "Block", "Caution", "Figure", "Headlines", "Report", "Section", "Table", "check_report_path", "join_reports",
]  # fmt: skip

PathLike = str | os.PathLike[str]
_PAGE_SUFFIXES = (".html", ".htm")


def check_report_path(path: PathLike | None) -> None:
    """Refuse, before any work is done, a path that no report can be saved to."""
    from ytlean.core.output import check_table_path

    if path is None or Path(path).suffix.lower() in (*_PAGE_SUFFIXES, ".json"):
        return
    try:
        check_table_path(path)
    except InputError as error:
        raise InputError(f"{error} For the whole report use .html, or .json for its numbers.") from None


def check_figure_format(format: str) -> None:
    """Refuse a picture format that cannot be drawn."""
    if format not in drawing.FORMATS:
        raise InputError(f"Figures cannot be saved as {format!r}. Choose from {', '.join(drawing.FORMATS)}.")


def _plain(value: object) -> object:
    if isinstance(value, pl.DataFrame):
        return value.to_dicts()
    if isinstance(value, pl.Series):
        return value.to_list()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"A report's numbers cannot hold a {type(value).__name__}.")


@dataclass(frozen=True, repr=False)
class Report:
    """The result of an analysis.

    Attributes:
        title: The page's heading.
        sections: Its prose, figures and tables.
        numbers: What `-o x.json` writes. Frames, arrays and dataclasses given here become lists and dicts,
            and NaN becomes None.
        table: The main table, which `-o x.csv` writes and the command line prints.
        summary: The finding in a sentence or two.
    """

    title: str
    sections: Sequence[Section]
    numbers: dict[str, Any] = field(default_factory=dict)
    table: pl.DataFrame = field(default_factory=pl.DataFrame)
    summary: str = ""

    def __post_init__(self) -> None:
        # Python users get exactly what the JSON file holds.
        object.__setattr__(self, "numbers", msgspec.json.decode(msgspec.json.encode(self.numbers, enc_hook=_plain)))

    def __repr__(self) -> str:
        return f"{self.title}\n{self.summary}\n{self.table}"

    def _repr_html_(self) -> str:
        # Without a base, a link to a section would load the notebook into the frame.
        page = self.to_html().replace("<head>", '<head><base href="about:srcdoc">', 1)
        return f'<iframe srcdoc="{escape(page)}" style="width:100%;height:720px;border:0"></iframe>'

    @property
    def blocks(self) -> list[Block]:
        """Every block, in the page's order."""
        return [block for section in self.sections for block in section.blocks if block is not None]

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        """Every table on the page, whole, by name."""
        return {block.name: block.frame for block in self.blocks if isinstance(block, Table)}

    @property
    def figures(self) -> dict[str, Figure]:
        """Every figure on the page, by name. `figure.build()` gives the altair chart."""
        return {block.name: block for block in self.blocks if isinstance(block, Figure)}

    def to_html(self) -> str:
        """Render the self-contained page."""
        from ytlean.reports.page import render

        return render(self.title, self.summary, self.sections)

    def to_json(self) -> str:
        """Render the numbers."""
        return msgspec.json.format(msgspec.json.encode(self.numbers)).decode() + "\n"

    def save(self, path: PathLike) -> None:
        """Write the page (.html), the numbers (.json) or the main table (any table format)."""
        from ytlean.core.output import write_table

        check_report_path(path)
        suffix = Path(path).suffix.lower()
        if suffix not in (*_PAGE_SUFFIXES, ".json"):
            write_table(self.table, path)
            return
        with atomic_file(path) as draft:
            draft.write_text(self.to_json() if suffix == ".json" else self.to_html(), encoding="utf-8")

    def save_figures(self, folder: PathLike, format: str = "svg") -> list[Path]:
        """Write each figure to `folder` as svg, pdf or png, and return the paths."""
        check_figure_format(format)
        paths = {Path(folder) / f"{name}.{format}": figure for name, figure in self.figures.items()}
        for path, figure in paths.items():
            with atomic_file(path) as draft:
                draft.write_bytes(drawing.convert(drawing.to_svg(drawing.build_spec(figure)), format))
        return list(paths)


def join_reports(title: str, parts: Mapping[str, Report], *, summary: str = "") -> Report:
    """Make one report of several. Each key heads its part's numbers and prefixes its figures' and tables' names.

    The main table is the last part's.
    """
    sections = []
    for key, part in parts.items():
        sections.append(Section(part.title, [part.summary or None]))
        for section in part.sections:
            blocks = [
                replace(block, name=f"{key}-{block.name}") if isinstance(block, Figure | Table) else block
                for block in section.blocks
            ]
            sections.append(Section(section.heading, blocks, level=min(section.level + 1, 6)))
    table = next((part.table for part in reversed(list(parts.values()))), pl.DataFrame())
    return Report(title, sections, {key: part.numbers for key, part in parts.items()}, table, summary)
