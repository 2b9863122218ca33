"""`estimate`: means, differences and regressions that a sample of human labels has corrected."""

import os
from collections.abc import Mapping, Sequence

import polars as pl

from ytlean.analysis import estimates
from ytlean.analysis.channels import name_channels
from ytlean.analysis.matching import ITEM_OR_ROW
from ytlean.analysis.ppi import Sample
from ytlean.core.atomic import check_not_input
from ytlean.core.columns import check_roles, find_column, require_column
from ytlean.core.errors import InputError
from ytlean.core.progress import note, warn
from ytlean.reports.estimates import NOT_RANDOM, estimates_report
from ytlean.reports.report import Report, check_report_path
from ytlean.sources.judgements import ROLES, Sources, as_categories, plain_words
from ytlean.sources.tables import Source
from ytlean.sources.values import as_number, as_text, standardise
from ytlean.workflows.coding import with_labels
from ytlean.workflows.scored_videos import (
    only_videos,
    read_rows,
    require_spread,
    scored_videos,
    source_name,
    video_columns,
)

Columns = Mapping[str, str] | None


def _covariate(column: pl.Series) -> pl.Series:
    """Read numbers if most cells are, so that one stray word is refused and does not turn them into categories."""
    if not as_text(column).cast(pl.Float64, strict=False).has_nulls():
        return as_number(column)
    names = as_categories(column)
    is_number = names.str.contains(r"^[+−-]?[\d.,\s]*\d([eE][+-]?\d+)?$")
    return as_number(column) if 2 * is_number.sum() > names.count() else names


def _labelled(
    videos: pl.DataFrame, table: pl.DataFrame, labels: "Sources | None", columns: Columns, center: float | None
) -> pl.DataFrame:
    if labels is not None:
        return with_labels(videos, labels, columns=columns, center=center)
    column = find_column(table.columns, "placement", columns) or find_column(table.columns, "human")
    if column is None:
        raise InputError(
            "There are no human labels. Give --labels FILE, or add a placement column to the data. "
            "To draw a sample to label, run: ytlean validate DATA --draw videos -o sheet.csv"
        )
    keyed = videos.select(video_id=pl.col("item").rank("dense").cast(pl.String))
    answers = keyed.with_columns(placement=table[column]).filter(plain_words(table[column]).is_not_null())
    if answers.is_empty():
        raise InputError(f"The column {column!r} is empty. Fill it in for a random sample of the videos.")
    return videos.hstack(with_labels(keyed, answers, center=center).drop("video_id"))


def _cluster_ids(
    table: pl.DataFrame, videos: pl.DataFrame, cluster_by: str | None, columns: Columns
) -> pl.Series | None:
    if cluster_by is not None:
        return None if cluster_by == "none" else as_text(table[require_column(table.columns, "cluster", cluster_by)])
    # A column called just "id" is the video's, unless the user says otherwise.
    names = [name for name in table.columns if name.lower() != "id" or "person_id" in (columns or {})]
    person = find_column(names, "person_id", columns)
    return as_text(table[person]) if person else name_channels(videos)["channel"]


def _weights(table: pl.DataFrame, columns: Columns) -> pl.Series:
    found = standardise(table, columns=columns, optional=["weight"])
    if "weight" not in found.columns:
        return pl.ones(table.height, eager=True)
    if (found["weight"] < 0).any():
        raise InputError(
            f"The weight {found['weight'].drop_nulls().sort()[0]:g} is negative. Correct or empty that cell."
        )
    note(f"Rows are weighted by the column {find_column(table.columns, 'weight', columns)!r}.")
    return found["weight"].replace(0, None)


def _usable(needed: Mapping[str, pl.Series]) -> tuple[pl.Series, dict[str, int]]:
    """Mark the rows that have every needed value, and count the others by the first that they lack."""
    usable, left_out = pl.repeat(True, len(next(iter(needed.values()))), eager=True), {}
    for name, values in needed.items():
        if lacking := int((usable & values.is_null()).sum()):
            left_out[name] = lacking
            note(f"Left out {lacking:,} row(s) with no {name}.")
        usable &= values.is_not_null()
    if not usable.any():
        raise InputError(f"No row has all of: {', '.join(needed)}.")
    return usable, left_out


def _clusters(
    ids: pl.Series | None, rows: pl.DataFrame, groups: pl.Series | None, *, automatic: bool
) -> list[pl.Series]:
    """Cluster by `ids`, and by video too where one video's label serves several rows."""
    if ids is not None and automatic:
        within = pl.DataFrame({"id": ids, "group": groups}).group_by("group").agg(pl.n_unique("id"))
        # Where each group is one channel or person, the question is about that one alone.
        ids = None if within["id"].max() == 1 else ids
    video = rows["item"].alias("video") if rows["item"].is_duplicated().any() else None
    return [column for column in (ids, video) if column is not None]


def estimate(
    data: Source,
    *,
    labels: "Sources | None" = None,
    by: str | None = None,
    covariates: str | Sequence[str] = (),
    outcome: str | None = None,
    squared: bool = False,
    cluster_by: str | None = None,
    level: float = 0.95,
    center: float | None = None,
    model: str = "default",
    columns: Columns = None,
    output: str | os.PathLike[str] | None = None,
) -> Report:
    """Estimate what human labels on every row would show, from scores on every row and labels on a random sample.

    Args:
        data: One row for each video, or for each time that a respondent watched one. It is scored if need be.
        labels: Sheets of seven-point placements. By default, the data's own `placement` or `human` column.
        by: A column of groups, to give their means and differences.
        covariates: Columns to regress ideology on or, with `outcome`, to control for.
        outcome: A column to regress on ideology.
        squared: With `outcome`, add the square of ideology.
        cluster_by: The column to cluster errors by, or `none`. By default the respondent, or else the channel.
        level: The intervals' confidence level.
        center: The number that coders gave for moderate, where their answers do not show it.
        model: The model for videos that have no scores yet.
        columns: Column names by role.
        output: A file for the report (.html), its numbers (.json) or its table.
    """
    check_report_path(output)
    check_not_input(output, data, labels)
    check_roles(columns, ROLES)
    if not 0.5 <= level < 1:
        raise InputError(f"The level {level} must be at least 0.5 and below 1, such as 0.95.")
    if squared and outcome is None:
        raise InputError("--squared adds a term to the regression of an outcome on ideology. Give --outcome too.")
    name, everything = source_name(data), read_rows(data, columns=columns)
    table = only_videos(everything, name)

    def column(role: str, chosen: str) -> pl.Series:
        return table[require_column(table.columns, role, chosen)]

    groups = None if by is None else as_categories(column("the groups", by))
    response = None if outcome is None else as_number(column("the outcome", outcome))
    named = [covariates] if isinstance(covariates, str) else covariates
    controls = {series.name: _covariate(series) for series in (column("a covariate", chosen) for chosen in named)}
    own_columns = video_columns(columns)
    videos = scored_videos(table, name, model=model, columns=own_columns)
    require_spread(videos["ideology"], name)
    videos = videos.with_columns(item=ITEM_OR_ROW, weight=_weights(table, own_columns))
    videos = _labelled(videos, table, labels, columns, center)
    ids = _cluster_ids(table, videos, cluster_by, own_columns)

    variables = {series.name: series for series in (groups, response, *controls.values()) if series is not None}
    usable, left_out = _usable({"score": videos["ideology"], "weight": videos["weight"]} | variables)
    rows = videos.filter(usable)
    groups, response, ids = (None if series is None else series.filter(usable) for series in (groups, response, ids))
    clusters = _clusters(ids, rows, groups, automatic=cluster_by is None)
    distinct = rows.unique("item", keep="first", maintain_order=True)
    sample = Sample(
        rows.height, clusters=clusters, weights=rows["weight"], excluded=rows["excluded"], items=rows["item"]
    )

    found = list(estimates.means(sample, rows, groups, level))
    if controls or response is not None:
        design = pl.DataFrame([series.filter(usable) for series in controls.values()])
        found += estimates.coefficients(sample, rows, design, response, squared=squared, level=level)
    results = pl.DataFrame(found, estimates.SCHEMA)
    for term, problem in results.drop_nulls("problem").select("term", "problem").head(5).iter_rows():
        warn(f"The group {term!r} has no corrected mean. {problem}")
    sampled = distinct["human"].is_not_null() | distinct["excluded"]
    if not (is_random := estimates.looks_random(distinct["ideology"].to_numpy(), sampled.to_numpy())):
        warn(NOT_RANDOM)
    numbers = {
        "rows": rows.height,
        "videos": distinct.height,
        "labelled_videos": distinct["human"].count(),
        "not_political_videos": distinct["excluded"].sum(),
        "not_videos": everything.height - table.height,
        "left_out": left_out,
        "level": level,
        "clusters": {ids.name: ids.drop_nulls().n_unique() + ids.null_count() for ids in clusters},
        "outcome": "ideology" if response is None else response.name,
        "sample_looks_random": is_random,
    }
    report = estimates_report(results, numbers)
    if output is not None:
        report.save(output)
    return report
