"""Google Takeout's activity files, HTML or JSON, in any language."""

import re
from html import unescape
from typing import Any, Literal

import msgspec
import polars as pl

from ytlean.core.errors import InputError
from ytlean.core.ids import video_ids
from ytlean.core.progress import warn
from ytlean.sources.dates import parse_written_dates
from ytlean.sources.values import as_datetime
from ytlean.sources.visits import (
    History,
    keep_real_titles,
    kind_of_row,
    make_history,
    title_is_its_link,
    warn_of_unread_times,
)
from ytlean.sources.wording import without_wording

Entry = tuple[str | None, ...]

_ENTRY_FIELDS = ("product", "url", "title", "channel_url", "channel_title", "time", "details")
_AD_MARKERS = "(?i)Google.Ads|Google.Anzeigen|anuncios de Google|annonces Google|Google.広告|pubblicitari Google"

# The markup is machine-made and flat, so patterns read it many times faster than a parser that builds a tree.
_ENTRY_START = b'<div class="outer-cell'
_PRODUCT = re.compile(r'--title">\s*([^<]*)')
_BODY_START, _CAPTION_START = 'mdl-typography--body-1">', 'mdl-typography--caption">'
_BREAK = re.compile(r"<br\s*/?>")
_LINK = re.compile(r'<a href="([^"]*)"[^>]*>([^<]*)')
# After "Products", the one heading whose text has no link is "Details".
_DETAILS = re.compile(r">\s*<b>[^<]*</b>\s*<br\s*/?>([^<]*)(?:<br\s*/?>\s*)?(?:<b>|</div>)")


class OtherPageError(InputError):
    """A web page is not a list of Google activity."""


class _Line(msgspec.Struct, gc=False):
    name: str | None = None
    url: str | None = None


class Activity(msgspec.Struct, rename="camel", gc=False):
    """The fields that are read from one row of the JSON form."""

    header: str | None = None
    title: str | None = None
    title_url: str | None = None
    time: str | None = None
    subtitles: tuple[_Line, ...] | Literal[""] | None = None
    details: tuple[_Line, ...] | Literal[""] | None = None


_NO_CHANNEL = _Line()


def _history(entries: list[Entry], *, written_dates: bool, unreadable: int) -> History:
    columns = {name: [entry[position] for entry in entries] for position, name in enumerate(_ENTRY_FIELDS)}
    rows = pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
    times = parse_written_dates(rows["time"]) if written_dates else as_datetime(rows["time"], strict=False)
    warn_of_unread_times(rows["time"], times)
    url, details = pl.col("url"), pl.col("details")
    # "Visited" rows link through google.com/url, and a visit to a page is not a view.
    direct = rows.select(pl.when(~url.str.contains("google.com/url", literal=True)).then(url)).to_series()
    visits = rows.with_columns(
        video_id=video_ids(direct), channel_id=pl.col("channel_url").str.extract(r"/channel/([\w-]+)"), watched_at=times
    ).with_columns(
        kind_of_row(
            is_ad=details.is_not_null()
            & (pl.col("channel_url").is_null() | details.str.contains(_AD_MARKERS))
            & ~url.str.contains("search_query=", literal=True).fill_null(False),
            is_music=pl.col("product").str.contains("Music", literal=True),
            is_video=pl.col("video_id").is_not_null(),
            is_gone=title_is_its_link(),
        )
    )
    visits = keep_real_titles(visits if written_dates else without_wording(visits))
    visits = visits.select("video_id", "title", "channel_id", "channel_title", "watched_at", "kind")
    return make_history(visits, unreadable=unreadable)


def _html_entry(markup: str) -> Entry | None:
    head, _, rest = markup.partition(_BODY_START)
    body, closed, rest = rest.partition("</div>")
    lines = [line for line in _BREAK.split(body) if line and not line.isspace()]
    if not (closed and lines):
        return None
    product = _PRODUCT.search(head)
    video = _LINK.search(lines[0])
    channel = _LINK.search(lines[1]) if len(lines) > 1 else None
    details = _DETAILS.search(rest.partition(_CAPTION_START)[2])
    return (
        product and product[1],
        video and unescape(video[1]),
        video and unescape(video[2]).strip(),
        channel and channel[1],
        channel and unescape(channel[2]).strip(),
        unescape(lines[-1]).strip() if len(lines) > 1 else None,
        details and details[1],
    )


def parse_takeout_html(page: bytes, name: str) -> History:
    """Read the HTML form, whose links hold the bare titles."""
    starts = [found.start() for found in re.finditer(_ENTRY_START, page)]
    if not starts:
        raise OtherPageError(f"{name} is a web page with no watch history in it. Name Takeout's zip, as downloaded.")
    is_whole = b"</html>" in page[-1000:]
    if not is_whole:
        warn(f"{name} is cut short, so its oldest entries are missing. Download it again to have them.")
        page = page[: page.rindex(b"<")]
    spans = zip(starts, [*starts[1:], len(page)], strict=True)
    entries = [entry for start, end in spans if (entry := _html_entry(page[start:end].decode()))]
    return _history(entries, written_dates=True, unreadable=len(starts) - len(entries))


def is_takeout(row: dict[str, Any]) -> bool:
    """Tell whether a JSON object is a row of Google activity."""
    return "titleUrl" in row or {"header", "title", "time"} <= row.keys()


def _json_entry(given: object) -> Entry | None:
    try:
        row = given if isinstance(given, Activity) else msgspec.convert(given, Activity)
    except msgspec.ValidationError:
        return None
    if not (row.title or row.title_url):
        return None
    # A subtitle with no link is a note from YouTube, not a channel.
    linked = [line for line in row.subtitles or () if line.url]
    channel = linked[0] if linked else _NO_CHANNEL
    details = " ".join(line.name or "" for line in row.details) if row.details else None
    return row.header, row.title_url or None, row.title, channel.url, channel.name, row.time, details


def parse_takeout_json(rows: list[Any]) -> History:
    """Read the JSON form, or those of its fields that a donation study kept."""
    entries = [entry for row in rows if (entry := _json_entry(row))]
    return _history(entries, written_dates=False, unreadable=len(rows) - len(entries))
