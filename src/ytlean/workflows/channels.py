"""`ytlean channels`: where each channel sits, how widely it ranges and how it has moved."""

import os
from collections.abc import Mapping

import polars as pl

from ytlean.analysis.channels import PAPER_MIN_VIDEOS, summarise_channels
from ytlean.analysis.rating_check import find_channels
from ytlean.analysis.selection import check_filter
from ytlean.core.atomic import check_not_input
from ytlean.core.errors import InputError
from ytlean.core.progress import note, warn
from ytlean.models.load import ModelSource
from ytlean.reports.channels import channels_report
from ytlean.reports.report import Report, check_report_path
from ytlean.sources.judgements import read_ratings
from ytlean.sources.labelled import as_classes
from ytlean.sources.tables import Source
from ytlean.workflows.political_videos import Inputs, read_videos, score_videos

_CHANNEL_ROLES = ("channel_id", "channel_title")


def _require_channels(videos: pl.DataFrame) -> None:
    if not any(videos[role].count() for role in _CHANNEL_ROLES):
        raise InputError(
            "No video names its channel. Add a channel_title or channel_id column, "
            "name yours with --column channel_title=NAME, or look channels up with --fetch."
        )


def _with_ratings(videos: pl.DataFrame, ratings: pl.DataFrame) -> pl.DataFrame:
    rated = ratings.select(as_classes(ratings["label"]), channel=find_channels(ratings, videos))
    rated = rated.drop_nulls().unique(maintain_order=True)
    if rated.is_empty():
        raise InputError("The ratings match no channel in the input, by channel_id or by channel_title.")
    if len(twice := rated["channel"].filter(rated["channel"].is_duplicated())):
        raise InputError(
            f"The channel {twice[0]!r} has several different ratings. Keep one scheme's rows in that file."
        )
    note(f"The ratings cover {rated.height:,} of the {videos['channel'].n_unique():,} channels.")
    return videos.drop("label").join(rated, on="channel", how="left", maintain_order="left")


def channels(
    inputs: Inputs,
    *,
    ratings: "Source | None" = None,
    min_videos: int = PAPER_MIN_VIDEOS,
    filter: str = "gate",
    model: ModelSource | None = None,
    fetch: bool = False,
    columns: Mapping[str, str] | None = None,
    output: str | os.PathLike[str] | None = None,
) -> Report:
    """Place each channel, from its videos.

    Args:
        inputs: Files or frames of videos, scored or not; with `fetch`, also @handles and channel URLs.
        ratings: A table of prior ratings: `channel_id` or `channel_title`, and `label`.
        min_videos: The political videos that a channel needs to be among the three drawn for its rating.
        filter: What counts as political: `gate` (the model decides), `category` (News & Politics) or `none`.
        model: The model to score with. By default the input's own scores, or else the model `default`.
        fetch: Ask YouTube for what the input lacks.
        columns: The input's own names for roles, such as `{"title": "headline"}`.
        output: A file to write: .html, .json, or a table format for the table of channels.
    """
    check_report_path(output)
    check_not_input(output, inputs, ratings)
    check_filter(filter)
    rated = None if ratings is None else read_ratings(ratings, columns=columns)
    columns = {role: name for role, name in (columns or {}).items() if role != "label" or rated is None}
    videos, set_aside = read_videos(inputs, ("published_at", "views", "label"), columns=columns, fetch=fetch)
    if not fetch:
        _require_channels(videos)
    videos, scoring = score_videos(videos, model=model, filter=filter, fetch=fetch, needed=["channel_title"])
    _require_channels(videos)
    if no_channel := videos["channel"].null_count():
        warn(f"Rows left out because they name no channel: {no_channel:,}.")
        videos = videos.drop_nulls("channel")
    videos = videos.with_columns(as_classes(videos["label"])) if rated is None else _with_ratings(videos, rated)
    results = summarise_channels(videos, scoring, min_videos=min_videos)
    set_aside["no_channel"] = no_channel
    report = channels_report(results, videos, scoring, set_aside=set_aside, min_videos=min_videos)
    if output:
        report.save(output)
    return report
