"""The report of `ytlean run`: the stages' own reports, then the record of the run, its methods and its citations."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from ytlean.reports.methods import SOURCES, Numbers, methods_paragraph, references
from ytlean.reports.report import Caution, Headlines, Report, Section, Table, join_reports
from ytlean.reports.score_wording import counted, written

_HASH_SHOWN = 16
_FEW_TEST_ROWS = 200


def _cautions(results: Mapping[str, Numbers], scale: Numbers, tested: Numbers) -> list[str]:
    links, split = results["links"], results["train"]["split"]
    doubtful = [row["month"] for row in links["months"] if row["scores"] in ("poor", "unusable")]
    test_rows, uses_posts = split["test"]["rows"], results["metadata"]["source"] == "posts"
    at_random = split["method"] != "channel"
    cautions = {
        f"{counted(links['bad_lines'], 'line')} of the dumps could not be read.": links["bad_lines"],
        f"Post scores look as if they were collected before people voted in: {', '.join(doubtful)}.": doubtful,
        f"The text is {SOURCES['posts']}. The model may do worse on real titles.": uses_posts,
        "Videos were split at random, so the test figures may overstate accuracy on new channels.": at_random,
        f"The test set has only {counted(test_rows, 'video')}, so its figures are rough.": test_rows < _FEW_TEST_ROWS,
        "The model does no better than guessing the mean score. Do not use it.": tested.get("r2", 0) <= 0,
    }
    return [*scale["cautions"], *(text for text, applies in cautions.items() if applies)]


def _record(stages: Mapping[str, Numbers]) -> Section:
    def table(part: str, *columns: str) -> pl.DataFrame:
        rows = [
            (name, key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
            for name, stage in stages.items()
            for key, value in stage[part].items()
            if value not in (None, [])
        ]
        return pl.DataFrame(rows, schema=["stage", *columns], orient="row")

    inputs = table("inputs", "file", "sha256").unique("file", keep="first", maintain_order=True)
    versions = table("versions", "software", "version").drop("stage").unique(maintain_order=True)
    headings = {"stage": "Stage", "file": "File", "sha256": "SHA-256"}
    shortened = inputs.with_columns(pl.col("sha256").str.head(_HASH_SHOWN))
    return Section(
        "Record of the run",
        [
            Table("settings", "Settings, given or default.", table("settings", "setting", "value"), rows=80),
            Table("inputs", "Each input. The download has the whole hash.", inputs, headings, display=shortened),
            Table("versions", "The software that ran the stages.", versions),
        ],
    )


def study_report(title: str, seed: int, stages: Mapping[str, Numbers], parts: Mapping[str, Report]) -> Report:
    """Join a study's reports. `stages` has each stage's settings, inputs, versions and results."""
    results = {name: stage["results"] for name, stage in stages.items()}
    joined = join_reports(title, parts)
    tested = next(iter(joined.numbers["evaluate"]["models"].values()))
    methods, cautions = (
        methods_paragraph(seed, stages, joined.numbers),
        _cautions(results, joined.numbers["scale"], tested),
    )
    correlation = written(tested.get("r"), "z.2f")
    headlines = [
        (f"{results['links']['links']:,}", "links to videos"),
        (f"{results['scale']['subreddits']:,}", "subreddits scaled"),
        (f"{results['scale']['videos']:,}", "videos scaled"),
        (correlation, "r on held-out videos"),
    ]
    sections = [
        Section("", [Headlines(headlines), *map(Caution, cautions)]),
        *joined.sections,
        _record(stages),
        Section("Methods", ["This paragraph is written for a paper. Add where the dumps came from.", methods]),
        Section("References", references(methods)),
    ]
    numbers: dict[str, Any] = {
        "stages": stages,
        "cautions": cautions,
        "methods": methods,
        "references": references(methods),
    }
    summary = (
        f"Scaled {counted(results['scale']['videos'], 'video')} by where Reddit shared them. A model of their text "
        f"reaches r = {correlation} with that scale on {counted(results['evaluate']['rows'], 'held-out video')}."
    )
    return replace(joined, sections=sections, numbers=joined.numbers | numbers, summary=summary)
