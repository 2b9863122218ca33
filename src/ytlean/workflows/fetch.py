"""`ytlean fetch`: from ids, URLs, channels and playlists to the videos' metadata and transcripts."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import polars as pl

from ytlean.core.atomic import check_distinct, check_not_input
from ytlean.core.columns import check_roles, find_column
from ytlean.core.errors import InputError
from ytlean.core.extras import require
from ytlean.core.ids import Reference, is_reference, parse_reference, video_ids
from ytlean.core.output import check_table_path, write_table
from ytlean.core.progress import note, warn
from ytlean.sources.inputs import iter_videos
from ytlean.sources.tables import Source, iter_lines
from ytlean.sources.values import as_text, standardise
from ytlean.sources.video_records import VIDEO_SCHEMA, Video, video_frame
from ytlean.sources.youtube_cache import MAX_AGE_DAYS
from ytlean.sources.youtube_lookup import YouTube, open_youtube
from ytlean.sources.youtube_transcripts import Transcript, fetch_transcripts

Inputs: TypeAlias = "Source | Iterable[Source]"

_EXAMPLES_SHOWN = 3
_NOT_FOUND = Video(None, available=False)


class _Request(NamedTuple):
    text: str | None
    reference: Reference | None


def _table_requests(table: pl.DataFrame, columns: Mapping[str, str] | None) -> Iterator[_Request]:
    """Take each row's video or, where it names none, its channel or playlist."""
    if any(find_column(table.columns, role, columns) for role in ("video_id", "url")):
        found = standardise(table, columns=columns, optional=("video_id", "url"))
    else:
        name = find_column(table.columns, "channel_id", columns) or (table.columns[0] if table.width == 1 else None)
        if name is None:
            raise InputError(
                f"No column of ids or URLs was found among {', '.join(table.columns[:30])}. "
                "Name it with --column video_id=NAME."
            )
        found = as_text(table[name]).to_frame()
    texts = found.select(pl.coalesce(pl.all())).to_series()
    for text, video in zip(texts, video_ids(texts), strict=True):
        yield _Request(text, Reference("video", video) if video else parse_reference(text or ""))


def _requests(source: Source, columns: Mapping[str, str] | None) -> list[_Request]:
    if isinstance(source, str) and not os.path.exists(source):  # noqa: PTH110 (pathlib raises on a long URL)
        if reference := parse_reference(source):
            return [_Request(source, reference)]
        if source != "-":
            cause = "names no video, channel or playlist" if is_reference(source) else "is not a file or a YouTube id"
            raise InputError(f"{source[:200]!r} {cause}. Give a URL such as https://www.youtube.com/watch?v=ID.")
        tables = iter_lines(sys.stdin.buffer, columns=columns)
    else:
        tables = iter_videos(source, columns=columns)
    requests = [request for table in tables for request in _table_requests(table, columns)]
    if not any(request.reference for request in requests):
        name = source if isinstance(source, str | Path) else "the frame"
        raise InputError(f"No row of {name} holds a YouTube id or URL. Name its column with --column video_id=NAME.")
    return requests


def _all_requests(
    inputs: Inputs, columns: Mapping[str, str] | None, output: str | os.PathLike[str] | None
) -> list[_Request]:
    if isinstance(inputs, str | os.PathLike | pl.LazyFrame) or hasattr(inputs, "columns"):
        sources = [inputs]
    elif hasattr(inputs, "to_frame"):
        sources = [inputs.to_frame("video_id")]
    else:
        sources = list(inputs)
    if not sources:
        raise InputError("Name at least one video, channel, playlist or file.")
    if output:
        check_table_path(output)
        check_not_input(output, sources)
    return [request for source in sources for request in _requests(source, columns)]


def _warn_of_gaps(requests: Sequence[_Request], frame: pl.DataFrame) -> None:
    if unread := [(request.text or "")[:60] for request in requests if not request.reference]:
        examples = ", ".join(map(repr, unread[:_EXAMPLES_SHOWN]))
        warn(f"Rows that hold no YouTube id or URL, kept as unavailable: {len(unread):,} (such as {examples}).")
    videos = frame.drop_nulls("video_id").unique("video_id")
    if gone := videos.filter(~pl.col("available")).height:
        note(f"Videos that are private, deleted or mistyped: {gone:,} of {videos.height:,}.")
    if untitled := videos.filter(pl.col("available") & pl.col("title").is_null()).height:
        warn(f"Videos that exist, but whose titles YouTube gives only with an API key: {untitled:,}.")


def _listed_videos(youtube: YouTube, reference: Reference, limit: int | None) -> list[Video]:
    videos = youtube.listing(reference, limit)
    if videos is None:
        warn(f"YouTube has no public {'playlist' if reference.kind == 'playlist' else 'channel'} {reference.value}.")
        return [_NOT_FOUND]
    if not videos:
        warn(f"{reference.value} has no public videos.")
    return videos


def _split(requests: Sequence[_Request]) -> tuple[list[str], list[Reference]]:
    """Return the distinct video ids, and the distinct channels and playlists."""
    references = dict.fromkeys(request.reference for request in requests if request.reference)
    return [value for kind, value in references if kind == "video"], [one for one in references if one.kind != "video"]


def _answer(youtube: YouTube, requests: Sequence[_Request], limit: int | None) -> pl.DataFrame:
    ids, lists = _split(requests)
    youtube.state_cost(ids, len(lists))
    listed = {reference: _listed_videos(youtube, reference, limit) for reference in lists}
    if more := youtube.needing_details(video for videos in listed.values() for video in videos):
        ids = list(dict.fromkeys(ids + more))
        youtube.state_cost(ids)
    details = youtube.videos(ids)
    # A list says more than oEmbed does, and less than the other routes.
    better = details if more else {}

    def videos_for(reference: Reference | None) -> list[Video]:
        if reference in listed:
            return [better.get(video.video_id or "", video) for video in listed[reference]]
        return [details[reference.value] if reference else _NOT_FOUND]

    rows = [(request.text, video) for request in requests for video in videos_for(request.reference)]
    frame = video_frame(video for _, video in rows).with_columns(
        requested=pl.Series([text for text, _ in rows], dtype=pl.String),
        fetched_at=pl.Series([video.fetched_at for _, video in rows], dtype=VIDEO_SCHEMA["published_at"]),
    )
    _warn_of_gaps(requests, frame)
    return frame


def _with_transcripts(frame: pl.DataFrame, youtube: YouTube, languages: Sequence[str]) -> pl.DataFrame:
    ids = frame.filter("available")["video_id"].drop_nulls().unique(maintain_order=True).to_list()
    found = fetch_transcripts(ids, languages, youtube.cache)
    rows = [found.get(video_id, Transcript(None, "unavailable")) for video_id in frame["video_id"]]
    return frame.hstack(pl.DataFrame(rows, {"transcript": pl.String, "transcript_status": pl.String}, orient="row"))


def fetch(
    inputs: Inputs,
    *,
    transcripts: bool = False,
    language: str = "en",
    limit: int | None = None,
    via: str = "auto",
    api_key: str | None = None,
    wait: bool = False,
    dry_run: bool = False,
    cache: str | os.PathLike[str] | None = None,
    max_age: float = MAX_AGE_DAYS,
    columns: Mapping[str, str] | None = None,
    output: str | os.PathLike[str] | None = None,
) -> pl.DataFrame:
    """Ask YouTube about videos: one row for each video named, in order, whether or not it is `available`.

    Args:
        inputs: Ids, URLs, @handles, channels and playlists, or files and frames that hold them.
        transcripts: Also fetch each video's transcript.
        language: The transcripts' language codes, best first, separated by commas.
        limit: The most videos to take from each channel or playlist.
        via: `api`, `public` (oEmbed and feeds), `yt-dlp`, or `auto` for the best at hand.
        api_key: A Data API key; by default the environment variable `YOUTUBE_API_KEY`.
        wait: When the day's quota is spent, wait for it to reset instead of stopping.
        dry_run: Send nothing, and return one row that gives the cost.
        cache: The SQLite file that keeps YouTube's answers.
        max_age: Ask again for whatever the cache has held for more than this many days.
        columns: A table's own names for roles, such as `{"video_id": "clip"}`.
        output: A table to write.
    """
    check_roles(columns)
    if limit is not None and limit < 1:
        raise InputError(f"The limit must be 1 or more, not {limit}.")
    if transcripts:
        require("youtube", "youtube_transcript_api")
    requests = _all_requests(inputs, columns, output)
    check_distinct(output, cache)
    with open_youtube(via=via, api_key=api_key, cache=cache, max_age=max_age, wait=wait) as youtube:
        if dry_run:
            ids, lists = _split(requests)
            units = youtube.state_cost(ids, len(lists))
            return pl.DataFrame({"via": youtube.route.name, "videos": len(ids), "lists": len(lists), "units": units})
        frame = _answer(youtube, requests, limit)
        if transcripts:
            frame = _with_transcripts(frame, youtube, language.replace(",", " ").split())
    if output:
        write_table(frame, output)
    return frame


def _is_empty(column: pl.Series) -> pl.Series:
    return column.str.strip_chars().fill_null("") == "" if column.dtype == pl.String else column.is_null()


def _filled(own: pl.Series, fetched: pl.Series) -> pl.Series:
    if own.dtype == pl.Null:
        return fetched
    fetched = as_text(fetched) if own.dtype == pl.String else fetched.cast(own.dtype, strict=False)
    return fetched.zip_with(_is_empty(own) & fetched.is_not_null(), own)


def fill_missing(frame: pl.DataFrame, *, needed: Sequence[str] = ("title",)) -> pl.DataFrame:
    """Look up, by `video_id`, the rows of a role-named frame that lack a `needed` value, and fill their empty cells.

    Only those rows' ids are sent. Rows and their order are kept. `available` is false where the video is gone.
    """
    if "video_id" not in frame:
        return frame
    absent = pl.repeat(None, frame.height, eager=True)
    is_lacking = pl.any_horizontal(_is_empty(frame.get_column(name, default=absent)) for name in needed)
    keys = pl.select(video_id=pl.when(is_lacking).then(video_ids(frame["video_id"])))
    if not (ids := keys["video_id"].drop_nulls().unique(maintain_order=True).to_list()):
        return frame
    with open_youtube() as youtube:
        fetched = _answer(youtube, [_Request(video_id, Reference("video", video_id)) for video_id in ids], None)
    rows = keys.join(fetched.select(VIDEO_SCHEMA.names()), on="video_id", how="left", maintain_order="left")
    filled = [
        _filled(frame.get_column(column.name, default=absent), column)
        for column in rows.drop("video_id", "url", "available")
        if column.is_not_null().any() or column.name in needed
    ]
    return frame.with_columns(*filled, available=pl.coalesce(rows["available"], pl.col("^available$"), True))
