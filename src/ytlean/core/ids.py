"""YouTube's ids and URLs: which video, channel or playlist a piece of text names."""

import re
from typing import TYPE_CHECKING, Literal, NamedTuple
from urllib.parse import unquote

if TYPE_CHECKING:
    import polars as pl

_CHARACTER = "[A-Za-z0-9_-]"
_ID = f"({_CHARACTER}{{11}})(?!{_CHARACTER})"

# The next two are also run by polars, whose regular expressions have no look-around.
# An id is 64 bits in base 64, so only 16 characters can end it. Spreadsheets add the ' or =.
_BARE_ID = rf"^\s*['=]?({_CHARACTER}{{10}}[AEIMQUYcgkosw048])\s*$"
_USUAL_URL = rf"^https?://(?:(?:www\.|m\.)?youtube\.com/watch\?v=|youtu\.be/)({_CHARACTER}{{11}})(?:$|[&?#])"
_match_bare_id, _match_usual_url = re.compile(_BARE_ID).match, re.compile(_USUAL_URL).match

_SYLLABLES = "(?=[a-z]{0,3}[aeiouy])[a-z]{2,}+"
_WORDS = re.compile(
    rf"(?:[A-Za-z]{_SYLLABLES}|[A-Z]{{3,}}+(?![a-z])|Mc|De|US|[a-z]{{2}}(?=-))"
    rf"(?:[-_]?[A-Z]{_SYLLABLES}|[-_](?:[a-z]{{2,}}+|[A-Z]{{2,}}+))*(?:[-_]?[0-9]{{2,4}})?|[A-Z]?[a-z]+"
)
_ENCLOSED = re.compile(r"\[[^\]]*\]\((\S+)\)|[<(\"'](\S+)[>)\"']")
_URL = re.compile(r"(?:(?:https?:)?//)?([a-z0-9.-]+)(?::\d+)?([/?#].*)?", re.IGNORECASE | re.DOTALL)
_SHORT_HOST = re.compile(r"(?:www\.)?(?:youtu|y2u)\.be")
_HOST = re.compile(r"(?:[a-z0-9-]+\.)*(?:youtube(?:-nocookie|kids|\.googleapis)?\.com|youtube\.(?:com?\.)?[a-z]{2})\.?")
_REDIRECT_HOST = re.compile(r"(?:www\.)?google\.(?:com|(?:com?\.)?[a-z]{2})|(?:\w+\.)?facebook\.com|out\.reddit\.com")
_REDIRECT_PATH = re.compile(r"/(?:attribution_link|verify_age|verify_controversy|oembed|redirect|m)/?\?")
_REDIRECT_TARGET = re.compile(r"[?&;](?:url|u|q|continue|next_url)=([^&]+)")
_MAX_REDIRECTS = 3

_VIDEO_IN_SHORT_LINK = re.compile(f"/+{_ID}")
_VIDEO_IN_LINK = (
    re.compile(f"^/+(?:shorts|live|embed|v|e|watch)/(?!videoseries|live_stream){_ID}"),
    re.compile(f"[?&;#!]v={_ID}"),
    re.compile(f"#p/(?:[^/]+/){{1,4}}{_ID}"),
)

Kind = Literal["video", "channel", "handle", "user", "custom", "playlist"]
_CHANNEL_ID = f"(UC{_CHARACTER}{{22}})(?!{_CHARACTER})"
_HANDLE = r"(@[\w.-]{3,30})"
_BARE_COLLECTIONS: dict[Kind, str] = {
    "channel": _CHANNEL_ID,
    "handle": _HANDLE,
    "playlist": f"((?:PL|UU|OLAK5uy_){_CHARACTER}{{16,40}})",
}
_PAGES = "watch|playlist|results|feed|shorts|live|embed|channel|user|redirect|index|about|premium|gaming"
_COLLECTIONS_IN_LINK: dict[Kind, str] = {
    "channel": f"(?:^/channel/|[?&]channel_id=){_CHANNEL_ID}",
    "handle": f"^/{_HANDLE}(?:$|[/?#])",
    "user": r"^/user/([\w.-]+)",
    "playlist": f"[?&;]list=({_CHARACTER}{{12,64}})",
    "custom": rf"^/(?:c/)?(?!(?:{_PAGES})\b)(\w[\w-]*)(?:/(?:videos|featured|shorts|streams)?)?(?:$|[?#])",
}


class Reference(NamedTuple):
    """Something on YouTube. `user` and `custom` are the old `/user/NAME` and `/c/NAME` names of channels."""

    kind: Kind
    value: str


def _youtube_path(text: str, redirects: int = 0) -> str | None:
    """Return what follows the host in a link to YouTube, unescaped, with redirect wrappers taken off."""
    if enclosed := _ENCLOSED.fullmatch(text):
        text = enclosed[1] or enclosed[2]
    if not (url := _URL.fullmatch(text)):
        return None
    host, path = url[1].lower(), url[2] or "/"
    on_youtube = _HOST.fullmatch(host)
    if _REDIRECT_PATH.match(path) if on_youtube else _REDIRECT_HOST.fullmatch(host):
        target = _REDIRECT_TARGET.search(path)
        if not target or redirects == _MAX_REDIRECTS:
            return None
        link = unquote(target[1])
        return _youtube_path(host + link if on_youtube and link.startswith("/") else link, redirects + 1)
    path = unquote(path).replace("\\", "")
    if _SHORT_HOST.fullmatch(host):
        short = _VIDEO_IN_SHORT_LINK.match(path)
        return f"/watch?v={short[1]}" if short else "/watch" + path
    return path if on_youtube else None


def linked_video_id(url: str) -> str | None:
    """Return the id of the video that a URL links to."""
    if usual := _match_usual_url(url):
        return usual[1]
    if path := _youtube_path(url.strip()):
        for pattern in _VIDEO_IN_LINK:
            if found := pattern.search(path):
                return found[1]
    return None


def video_id(text: str) -> str | None:
    """Return the id in a URL or a bare id. A word that has an id's shape, such as `Republicans`, is not one."""
    if bare := _match_bare_id(text):
        return None if _WORDS.fullmatch(bare[1]) else bare[1]
    return linked_video_id(text)


def video_ids(series: "pl.Series") -> "pl.Series":
    """Return the ids in a column of URLs or ids. No titles are expected here, so ids that spell words are kept."""
    import polars as pl

    texts = series.cast(pl.String)
    ids = texts.str.extract(_USUAL_URL)
    if ids.has_nulls():
        ids = ids.fill_null(texts.str.extract(_BARE_ID))
    unusual = texts.filter(ids.is_null() & texts.str.contains("(?i)youtu|y2u")).unique()
    if unusual.len():
        found = pl.Series([linked_video_id(text) for text in unusual], dtype=pl.String)
        ids = ids.fill_null(texts.replace_strict(unusual, found, default=None, return_dtype=pl.String))
    return ids.alias("video_id")


def parse_reference(text: str) -> Reference | None:
    """Return the video, channel or playlist that a URL, id or @handle names."""
    if video := video_id(text):
        return Reference("video", video)
    text = text.strip()
    for kind, pattern in _BARE_COLLECTIONS.items():
        if found := re.fullmatch(pattern, text):
            return Reference(kind, found[1])
    path = _youtube_path(text) or ""
    # A damaged link to one video must not turn into a request for its whole playlist.
    if not re.search("[?&;]v=", path):
        for kind, pattern in _COLLECTIONS_IN_LINK.items():
            if found := re.search(pattern, path):
                return Reference(kind, found[1])
    return None


def is_one_token(text: str) -> bool:
    """Tell text that could be a reference from a title, even one that starts with a URL."""
    return len(text.split(maxsplit=1)) < 2 or _ENCLOSED.fullmatch(text.strip()) is not None


def is_reference(text: str) -> bool:
    """Tell a YouTube URL, id or @handle from a title."""
    text = text.strip()
    if not is_one_token(text):
        return False
    return parse_reference(text) is not None or ("/" in text and _youtube_path(text) is not None)


def watch_url(video: str) -> str:
    """Return a video's address."""
    return f"https://www.youtube.com/watch?v={video}"
