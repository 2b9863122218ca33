"""`ytlean diet`: the political part of one person's viewing, or of a panel's."""

import os
from collections.abc import Mapping

import polars as pl

from ytlean.analysis.diet import summarise_person
from ytlean.analysis.panel import PAPER_MIN_VIDEOS, summarise_panel
from ytlean.analysis.selection import check_filter
from ytlean.analysis.viewing import Viewing
from ytlean.core.atomic import check_not_input
from ytlean.core.columns import check_roles, find_column
from ytlean.core.errors import InputError
from ytlean.core.progress import warn
from ytlean.models.load import ModelSource
from ytlean.reports.diet import person_report
from ytlean.reports.panel import panel_report
from ytlean.reports.report import Report, check_report_path
from ytlean.sources.inputs import iter_videos, read_history
from ytlean.sources.tables import Source
from ytlean.sources.visits import WATCHES
from ytlean.workflows.human_labels import correct_means
from ytlean.workflows.people import TRAITS, match_people, read_people
from ytlean.workflows.political_videos import TEXT_ROLES, read_videos, score_videos
from ytlean.workflows.saved_columns import own_scores

LOST_KINDS = ("no_link", "deleted", "unreadable")
_VIDEO_ROLES = (*(role for role in TEXT_ROLES if role != "video_id"), "category_id", "ideology")


def _describes_people(rows: pl.DataFrame) -> bool:
    """Tell a respondent's own placement from a video's score: it follows the person from video to video."""
    if "status" in rows or "ideology" not in rows:
        return False
    score, video = pl.col("ideology"), pl.coalesce("video_id", "title")
    people = rows.group_by("person_id").agg(scores=score.n_unique(), videos=video.n_unique())
    if people.height < 2 or (people["scores"] > 1).any() or (people["videos"] < 2).all():
        return False
    return bool(rows.select((score == score.round()).all() | (score.n_unique().over(video) > 1).any()).item())


def _distinct_videos(visits: pl.DataFrame, *, scores_named: bool) -> tuple[pl.DataFrame, pl.Series]:
    """Give the distinct videos, and each visit's row among them. A video with no id is known by its title."""
    scores = own_scores(visits, {"ideology": "ideology"} if scores_named else None)
    rows = visits.select(name for name in ("person_id", *TEXT_ROLES, "category_id") if name in visits)
    if not scores_named and _describes_people(rows.hstack(scores)):
        warn("The column ideology never varies within a person, so it is not read as the videos' scores.")
    else:
        rows = rows.hstack(scores)
    without_id = pl.col("video_id").is_null()
    keys = {
        "video_id": pl.col("video_id"),
        "_title": pl.when(without_id).then("title"),
        "_channel": pl.when(without_id).then("channel_title"),
        "_row": pl.when(without_id, pl.col("title").is_null()).then(pl.int_range(pl.len())),
    } if visits["video_id"].has_nulls() else {"video_id": pl.col("video_id")}  # fmt: skip
    rows = rows.drop("person_id").with_columns(**keys, available=visits["kind"] == "video")
    details = pl.exclude("available")
    if "ideology" in rows and "channel_title" in rows and rows["channel_title"].has_nulls():
        # A view that names its channel was scored with the name, as the video would be here.
        details = details.sort_by(pl.col("channel_title").is_null(), maintain_order=True)
    videos = rows.group_by(list(keys), maintain_order=True).agg(
        details.first(ignore_nulls=True), pl.col("available").any()
    )
    numbered = rows.select(list(keys)).join(
        videos.select(list(keys)).with_row_index("video"),
        on=list(keys),
        how="left",
        nulls_equal=True,
        maintain_order="left",
    )
    if (
        "ideology" in rows
        and (differ := (rows["ideology"] - videos["ideology"].gather(numbered["video"])).abs() > 1e-3).any()
    ):
        warn(f"Views whose score differs from their video's first score, which is the one used: {differ.sum():,}.")
    return videos.drop(list(keys)[1:]), numbered["video"]


def _named_in(source: Source, columns: Mapping[str, str]) -> dict[str, str]:
    """Pick the chosen names that belong to the table of videos."""
    chosen = {role: name for role, name in columns.items() if role in _VIDEO_ROLES}
    names = next(iter_videos(source, columns=chosen)).columns if chosen else []
    return {role: name for role, name in chosen.items() if find_column(names, name)}


def _with_details(watched: pl.DataFrame, source: Source, columns: Mapping[str, str]) -> pl.DataFrame:
    details, _ = read_videos(source, (), columns=columns)
    details = details.unique("video_id", keep="first")
    details = details.select(column for column in details if column.count())
    if "video_id" not in details or not watched["video_id"].is_in(details["video_id"].implode()).any():
        raise InputError("The table of videos shares no video_id with the history.")
    joined = watched.join(details, on="video_id", how="left", maintain_order="left", suffix="_given")
    both = [name for name in details.columns if f"{name}_given" in joined]
    return joined.with_columns(pl.coalesce(f"{name}_given", name).alias(name) for name in both).drop("^.*_given$")


def diet(
    source: Source,
    *,
    people: "Source | None" = None,
    videos: "Source | None" = None,
    labels: "Source | None" = None,
    center: float | None = None,
    min_videos: int = PAPER_MIN_VIDEOS,
    keep_repeats: bool = False,
    filter: str = "gate",
    model: ModelSource | None = None,
    fetch: bool = False,
    columns: Mapping[str, str] | None = None,
    output: str | os.PathLike[str] | None = None,
) -> Report:
    """Describe the political viewing of one person or, if the input has several, of a panel.

    Args:
        source: A Takeout export, a table of visits, a donation, or a folder with a file for each respondent.
        people: A table of respondents: `person_id`, and `party`, `weight` or both.
        videos: A table of titles, categories or scores by `video_id`, for histories that hold only links.
        labels: Human placements of a random sample of the videos, to correct the means with.
        center: The midpoint of the coders' scale, where their numbers leave it unclear.
        min_videos: The political videos that a respondent needs for a median of their own.
        keep_repeats: Count a video each time it was watched, not once a person.
        filter: What counts as political: `gate` (the model decides), `category` (News & Politics) or `none`.
        model: The model to score with. By default the input's own scores, or else the model `default`.
        fetch: Ask YouTube for the titles that the input lacks, which sends it those videos' ids.
        columns: The inputs' own names for roles, such as `{"person_id": "caseid"}`.
        output: A file to write: .html, .json, or a table format for a person's channels or a panel's respondents.
    """
    check_report_path(output)
    check_not_input(output, source, people, videos, labels)
    check_filter(filter)
    check_roles(columns)
    if min_videos < 1:
        raise InputError(f"--min-videos must be 1 or more, not {min_videos}.")
    columns = dict(columns or {})
    of_videos = {} if videos is None else _named_in(videos, columns)
    columns = {role: name for role, name in columns.items() if role not in of_videos}
    listed = None if people is None else read_people(people, columns)
    history = read_history(
        source, columns={r: name for r, name in columns.items() if listed is None or r not in TRAITS}
    )
    visits, counts, skipped = history.visits.filter(pl.col("kind").is_in(WATCHES)), history.counts, history.skipped
    del history
    if not visits.height:
        found = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        raise InputError(f"The history has no video views. Its rows, by kind: {found or 'none'}.")
    if listed is not None and not visits["person_id"].count():
        raise InputError(
            "--people needs the histories to say whose they are. Name that column with --column person_id=NAME."
        )
    is_panel = listed is not None or visits["person_id"].drop_nulls().n_unique() > 1
    if is_panel and (anonymous := visits["person_id"].null_count()):
        warn(f"Views left out because they name no person: {anonymous:,}.")
        visits, counts = visits.drop_nulls("person_id"), counts | {"no_person": anonymous}
    respondents, cautions = match_people(visits, listed) if is_panel else (None, [])

    watched, numbers = _distinct_videos(visits, scores_named="ideology" in columns)
    watches = visits.select("person_id", "watched_at", pl.when(pl.col("seconds") >= 0).then("seconds"), video=numbers)
    del visits
    if videos is not None:
        watched = _with_details(watched, videos, of_videos)
    remedy = " A table of titles by video_id can be given as --videos FILE."
    watched, scoring = score_videos(watched, model=model, filter=filter, fetch=fetch, remedy=remedy)
    watches = watches.with_columns(status=watched["status"].cast(pl.Categorical).gather(numbers))
    lost = sum(counts[kind] for kind in LOST_KINDS)
    viewing = Viewing(watches, watched, scoring, counts, lost, skipped, keep_repeats)

    if respondents is None:
        person = summarise_person(viewing)
        report = person_report(person, viewing)
        views, parties, clusters = (
            person.videos.with_columns(party=pl.lit("Watched"), weight=1.0),
            ["Watched"],
            ["channel", "video"],
        )
    else:
        for caution in cautions:
            warn(caution)
        panel = summarise_panel(viewing, respondents, min_videos=min_videos)
        report = panel_report(panel, viewing, min_videos=min_videos, cautions=cautions)
        views, parties, clusters = panel.views, panel.parties["party"].to_list(), ["person", "video"]
    if labels is not None:
        report = correct_means(report, views, watched, labels, center, parties=parties, clusters=clusters)
    if output:
        report.save(output)
    return report
