"""Which format one file is in, judged by its extension and then its content."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import chain
from typing import IO, Any

import msgspec
import polars as pl

from ytlean.core.errors import InputError
from ytlean.sources import captions, donations, short_videos, takeout
from ytlean.sources.archives import Member
from ytlean.sources.files import DamagedError, iter_json_lines, parse_json, read_whole, reading
from ytlean.sources.tables import (
    JSON_LINES_SUFFIXES,
    PLAIN_SUFFIXES,
    TABLE_SUFFIXES,
    iter_lines,
    iter_table,
    records_frame,
)
from ytlean.sources.visits import History

Columns = Mapping[str, str] | None
Content = History | Iterator[pl.DataFrame]

_HTML_SUFFIXES = (".html", ".htm")
_FEED_SUFFIXES = (".xml", ".atom", ".rss")
READABLE_SUFFIXES = (*TABLE_SUFFIXES, *_HTML_SUFFIXES, *_FEED_SUFFIXES, *captions.CAPTION_SUFFIXES)


def _naming(name: str, parse: Callable[[Any], pl.DataFrame], content: object) -> Iterator[pl.DataFrame]:
    """Run a parser that does not know the file's name."""
    try:
        return iter([parse(content)])
    except InputError as error:
        raise error if name in str(error) else InputError(f"{name}: {error}") from None


def _is_saved_table(row: dict[str, Any]) -> bool:
    """Tell a flat table, perhaps scored, from the tool's output whose field names it kept."""
    return {"status", "ideology"} <= row.keys()


def _video_parser(row: dict[str, Any], name: str) -> Callable[[Iterable[dict[str, Any]]], pl.DataFrame] | None:
    from ytlean.sources.youtube_api_replies import is_api_reply, parse_api_replies
    from ytlean.sources.ytdlp import is_ytdlp, parse_ytdlp

    if _is_saved_table(row):
        return None
    if short_videos.is_zeeschuimer(row):
        return lambda items: short_videos.parse_zeeschuimer(items, name)
    return parse_ytdlp if is_ytdlp(row) else parse_api_replies if is_api_reply(row) else None


def _read_json(document: Any, name: str, columns: Columns) -> Content:  # noqa: ANN401
    rows = document if isinstance(document, list) else [document]
    objects = [row for row in rows if isinstance(row, dict)]
    first = objects[0] if objects else {}
    short_videos.refuse_personal_export(first, name)
    if parse := _video_parser(first, name):
        return _naming(name, parse, objects)
    if any(map(takeout.is_takeout, objects[:100])) and not _is_saved_table(first):
        return takeout.parse_takeout_json(rows)
    if donations.CHROME_KEY in first:
        return donations.parse_chrome(first, name)
    if "blueprints" in first:
        return donations.parse_ddm(first, name, columns)
    if any(map(donations.is_port, objects[:20])):
        return donations.parse_port(objects, name, columns)
    if captions.is_transcript(first):
        return iter([captions.transcript_frame([str(row.get("text") or "") for row in objects], name)])
    return iter([records_frame(document, name)])


def _read_json_text(text: bytes, name: str, columns: Columns) -> Content:
    """Decode a well-formed Takeout file straight to the fields that are read, which is several times faster."""
    with suppress(msgspec.DecodeError):
        rows = msgspec.json.decode(text, type=list[msgspec.Raw])
        first = msgspec.json.decode(rows[0], type=dict) if rows else {}
        if takeout.is_takeout(first) and not _is_saved_table(first):
            return takeout.parse_takeout_json(msgspec.json.decode(text, type=list[takeout.Activity]))
    return _read_json(parse_json(text), name, columns)


def _table(member: Member, columns: Columns) -> Iterator[pl.DataFrame]:
    with member.as_file() as path:
        yield from short_videos.with_4cat_captions(iter_table(path, columns=columns), member.name)


def _read_json_lines(member: Member, columns: Columns) -> Content:
    """Stream the file where its first line shows that it can be."""
    with member.open() as stream, closing(iter_json_lines(stream, member.name)) as rows:
        first = None
        with suppress(DamagedError):  # It may be one document over many lines.
            first = next(rows, None)
        if isinstance(first, dict) and (parse := _video_parser(first, member.name)):
            return _naming(member.name, parse, (row for row in chain([first], rows) if isinstance(row, dict)))
    if isinstance(first, dict) and not takeout.is_takeout(first) and not captions.is_transcript(first):
        return _table(member, columns)
    return _read_json(parse_json(member.read()), member.name, columns)


def read_stream(stream: IO[bytes], name: str, columns: Columns) -> Content:
    """Read bytes that have no extension to go by: JSON, a table, or one title a line."""
    buffered = stream if hasattr(stream, "peek") else io.BufferedReader(stream)  # type: ignore[type-var]
    start = b"".join(buffered.peek(64)[:64].split()).removeprefix(b"\xef\xbb\xbf")
    if not start.startswith((b'{"', b'[{"')):
        return iter_lines(buffered, columns=columns, name=name)
    with reading(name):
        return _read_json_text(read_whole(buffered, name), name, columns)


def read_member(member: Member, columns: Columns) -> Content:
    """Read one file, as a watch history if it is one and otherwise as a stream of rows."""
    name, suffix = member.name, member.suffix
    with reading(name):
        if suffix == ".json":
            return _read_json_text(member.read(), name, columns)
        if suffix in JSON_LINES_SUFFIXES:
            return _read_json_lines(member, columns)
        if suffix in _HTML_SUFFIXES:
            return takeout.parse_takeout_html(member.read(), name)
        if suffix in _FEED_SUFFIXES:
            from ytlean.sources.feeds import parse_feed

            return _naming(name, parse_feed, member.read().decode())
        if suffix in captions.CAPTION_SUFFIXES:
            return iter([captions.transcript_frame(captions.caption_lines(member.read().decode()), name)])
    if suffix in TABLE_SUFFIXES + PLAIN_SUFFIXES:
        return _table(member, columns)
    raise InputError(f"{name} is not a kind of file that ytlean reads: {', '.join(READABLE_SUFFIXES)}, .txt or .zip.")
