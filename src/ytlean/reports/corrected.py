"""The section that `--labels` adds to the diet and engagement reports."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from ytlean.reports import score_wording as words
from ytlean.reports.engagement import TITLES
from ytlean.reports.interval_tables import interval_cell
from ytlean.reports.report import Caution, Report, Section, Table

_EXPLANATION = (
    "Predicted scores lean toward the middle, which biases averages and slopes. The corrected figures use the coded "
    "videos to measure that bias and remove it (prediction-powered inference), and are on the coders’ scale. They hold "
    "only if the coded videos were drawn at random. The rest of this report is not corrected."
)


def _with_section(
    report: Report, corrected: pl.DataFrame, caption: str, names: Sequence[str], styles: Sequence[str]
) -> Report:
    def written(kind: str) -> list[str]:
        rows = zip(corrected.select(kind, f"{kind}_low", f"{kind}_high").iter_rows(), styles, strict=True)
        return [interval_cell(value, low, high, style) for (value, low, high), style in rows]

    shown = {
        "Quantity": names,
        "Coded videos": corrected["labels"],
        "From scores (95% interval)": written("naive"),
        "Corrected (95% interval)": written("corrected"),
    }
    table = Table("corrected", caption, corrected, display=pl.DataFrame(shown))
    failures = " ".join(
        f"{name}: {cause}" for name, cause in zip(names, corrected["unavailable"], strict=True) if cause
    )
    section = Section("Corrected with human labels", [_EXPLANATION, table, Caution(failures) if failures else None])
    *findings, data, method = report.sections
    return replace(
        report, sections=[*findings, section, data, method], numbers=report.numbers | {"corrected": corrected}
    )


def with_corrected_means(report: Report, corrected: pl.DataFrame) -> Report:
    """Add the groups' corrected means, before the sections on data and method that close a report."""
    caption = "Mean score, from the model’s scores alone and after correction."
    return _with_section(report, corrected, caption, corrected["quantity"].to_list(), [words.SIGNED] * corrected.height)


def with_corrected_parabolas(report: Report, corrected: pl.DataFrame) -> Report:
    """Add the measures' corrected slopes and curvatures, in the same place."""
    caption = (
        "Each measure regressed on ideology (slope) and on its square (curvature), with rates in percentage points. "
        "Positive curvature means more of that measure toward both ends."
    )
    terms = [quantity.split(": ") for quantity in corrected["quantity"]]
    styles = [words.SIGNED if measure == "log_views" else "+z.3%" for measure, _ in terms]
    return _with_section(report, corrected, caption, [f"{TITLES[measure]}: {term}" for measure, term in terms], styles)
