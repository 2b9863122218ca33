"""What every command that makes a report does with it."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ytlean.cli.render import show_table
from ytlean.core.progress import note

if TYPE_CHECKING:
    from ytlean.reports.report import Report


def check_outputs(output: Path | None, figure_format: str = "svg") -> None:
    """Refuse a bad `-o` or `--figure-format` before the work starts."""
    from ytlean.reports.report import check_figure_format, check_report_path

    check_report_path(output)
    check_figure_format(figure_format)


def deliver(
    report: "Report",
    output: Path | None,
    figures: Path | None = None,
    figure_format: str = "svg",
    *,
    brief: Sequence[str] = (),
    glance: str = "",
) -> None:
    """Save the report, or without `-o` print its main table.

    A terminal gets only the `brief` columns or, if the report has it, the table named `glance` as the page words it.
    """
    from ytlean.reports.blocks import Table

    if report.summary:
        # The summary can quote a channel's name, whose control characters must not drive the terminal.
        note("".join(filter(str.isprintable, report.summary)))
    if output:
        report.save(output)
        note(f"Wrote {output}.")
    else:
        worded = {block.name: block.display for block in report.blocks if isinstance(block, Table)}.get(glance)
        show_table(worded if worded is not None and sys.stdout.isatty() else report.table, brief=brief)
        if sys.stdout.isatty():
            note("For the full report with figures, add: -o report.html")
    if figures:
        note(f"Wrote {len(report.save_figures(figures, figure_format))} figures to {figures}.")
