"""`validate`: any scores against people's judgements and prior channel ratings."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from ytlean.analysis.channels import name_channels
from ytlean.analysis.matching import ITEM_OR_ROW
from ytlean.analysis.side_by_side import compare_sets
from ytlean.analysis.validation import Judgements, Validation, validate_scores
from ytlean.core.atomic import check_not_input
from ytlean.core.columns import check_roles, distinct_names
from ytlean.core.errors import InputError
from ytlean.core.progress import note, warn
from ytlean.reports.report import Report, check_report_path
from ytlean.reports.validation import validation_report
from ytlean.sources.judgements import ROLES, Sources, read_pairs, read_placements, read_ratings
from ytlean.sources.tables import Source, read_table
from ytlean.workflows.scored_videos import (
    DETAILS,
    as_videos,
    details_of,
    only_videos,
    present_columns,
    read_rows,
    require_chosen,
    require_spread,
    scored_videos,
    scoring_of,
    source_name,
    video_columns,
    with_details,
)

Columns = Mapping[str, str] | None
MAX_SETS = 12


def _named(scores: "Sources | Mapping[str, Source]") -> dict[str, Source]:
    if isinstance(scores, Mapping):
        return dict(scores)
    sources = list(scores) if isinstance(scores, list | tuple) else [scores]
    paths = [source_name(source, "scores") for source in sources]
    stems = [Path(path).stem for path in paths]
    return dict(zip(distinct_names(stems if len(set(stems)) == len(stems) else paths), sources, strict=True))


def _sheets(given: Sequence["Sources | None"], columns: Columns) -> Iterator[pl.DataFrame]:
    for sources in given:
        for source in () if sources is None else sources if isinstance(sources, list | tuple) else [sources]:
            yield read_table(source, columns=columns)


def _check_columns(columns: Columns, scores: Sequence[pl.DataFrame], others: Iterable[pl.DataFrame]) -> None:
    """Refuse a mistyped name, since falling back to another column would validate the wrong scores."""
    chosen = video_columns(columns)
    require_chosen({role: name for role, name in chosen.items() if role in ("ideology", "leaning")}, scores)
    require_chosen(chosen, chain(scores, others))


def _scored_sets(
    tables: Mapping[str, pl.DataFrame],
    sources: Mapping[str, Source],
    compare: Sequence[str],
    model: str,
    columns: Columns,
) -> dict[str, pl.DataFrame]:
    sets = {
        name: scored_videos(table, source_name(sources[name]), model=model, columns=present_columns(columns, table))
        for name, table in tables.items()
    }
    first = next(iter(tables.values()))
    for column in compare:
        videos = as_videos(first, present_columns(columns, first) | {"ideology": column})
        sets[distinct_names([*sets, column])[-1]] = as_videos(videos.select("video_id", *DETAILS, "ideology"))
    return sets


def _distinct(videos: pl.DataFrame, name: str) -> pl.DataFrame:
    """Give each video one row. Rows with neither id nor title stay apart, and still count towards their channel."""
    videos = videos.with_columns(item=ITEM_OR_ROW)
    if not videos["item"].is_duplicated().any():
        return videos
    spread = videos.group_by("item").agg(gap=pl.max("ideology") - pl.min("ideology"))
    if differing := (spread["gap"] > 1e-6).sum():
        warn(f"{differing:,} video(s) have several different scores in {name}. Their mean was used.")
    note(f"{name}: {videos.height:,} rows hold {spread.height:,} different videos.")
    videos = videos.with_columns(pl.mean("ideology").over("item"))
    return videos.unique("item", keep="first", maintain_order=True)


def _tell_left_out(name: str, result: Validation) -> None:
    found = {
        "judgements of pairs": result.pairs,
        "coded videos": result.placements,
        **{f"channels in {scheme}": check for scheme, check in result.ratings.items()},
    }
    for what, check in found.items():
        counts = check.numbers["left_out"].items() if check else ()
        if reasons := ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in counts if count):
            note(f"{name}: left out these {what}: {reasons}.")
    for scheme, reason in result.skipped.items():
        warn(f"{name}: {scheme} was not checked. {reason}")
    if result.pairs and (problem := result.pairs.numbers["probit_problem"]):
        warn(f"{name}: there is no probit fit, as {problem}.")


def validate(
    scores: "Sources | Mapping[str, Source]",
    *,
    pairs: "Sources | None" = None,
    placements: "Sources | None" = None,
    ratings: "Source | None" = None,
    compare: str | Sequence[str] = (),
    videos: "Source | None" = None,
    center: float | None = None,
    min_coders: int = 1,
    min_videos: int = 1,
    model: str = "default",
    columns: Columns = None,
    output: str | os.PathLike[str] | None = None,
) -> Report:
    """Check scores against people's judgements and prior ratings. `workflows.coding.draw_sheet` draws the sample.

    Args:
        scores: Scored videos, a folder from `scale`, or videos to score. A list, or a mapping from names, sets several
            side by side.
        pairs: Sheets that say which of two videos, or channels, is more conservative or more liberal.
        placements: Sheets that place videos on the seven-point scale.
        ratings: Channels with a prior label.
        compare: Other columns of the first table to validate as scores.
        videos: Titles and channels by video id, for scores that lack them.
        center: The number that coders gave for moderate, where their answers do not show it.
        min_coders: The placements that a video needs to pass the filters.
        min_videos: The scored videos that a rated channel needs.
        model: The model for videos that have no scores yet.
        columns: Column names by role.
        output: A file for the report (.html), its numbers (.json) or its main table.
    """
    sources, compared = _named(scores), [compare] if isinstance(compare, str) else compare
    check_report_path(output)
    check_not_input(output, list(sources.values()), pairs, placements, ratings, videos)
    check_roles(columns, (*ROLES, "leaning"))
    judgements = Judgements(
        None if pairs is None else read_pairs(pairs, columns=columns),
        None if placements is None else read_placements(placements, columns=columns, center=center),
        None if ratings is None else read_ratings(ratings, columns=columns),
    )
    if not 1 <= len(sources) <= MAX_SETS - len(compared):
        raise InputError(f"Give from 1 to {MAX_SETS} sets of scores.")
    if len(sources) + len(compared) == 1 and pairs is placements is ratings is None:
        raise InputError(
            "There is nothing to check the scores against. Give --pairs, --placements or --ratings, "
            "or draw a sheet for coders with --draw videos or --draw pairs."
        )
    tables = {name: only_videos(read_rows(source, columns=columns), name) for name, source in sources.items()}
    extra = [] if videos is None else [read_rows(videos, columns=columns)]
    _check_columns(columns, list(tables.values()), chain(extra, _sheets([pairs, placements, ratings], columns)))
    sets = _scored_sets(tables, sources, compared, model, columns)
    details = [*(details_of(table, columns) for table in extra), *sets.values()]
    results = {}
    for name, scored in sets.items():
        if scored["ideology"].count() or not scored["leaning"].count() or pairs is not None or placements is not None:
            require_spread(scored["ideology"], name)
        distinct = name_channels(_distinct(with_details(scored, details), name))
        scoring = scoring_of(distinct)
        try:
            results[name] = validate_scores(distinct, scoring, judgements, min_coders=min_coders, min_videos=min_videos)
        except InputError as error:
            raise InputError(f"{name}: {error}" if len(sets) > 1 else str(error)) from None
        _tell_left_out(name, results[name])
    comparison = compare_sets(results) if len(results) > 1 else None
    if comparison and not comparison["crosswalk"] and pairs is placements is ratings is None:
        raise InputError("The sets of scores share too few videos for a crosswalk, and there are no judgements.")
    report = validation_report(results, comparison)
    if output is not None:
        report.save(output)
    return report
