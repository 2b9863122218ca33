"""Tell apart what can be typed after `score`: titles, file names and YouTube references."""

import os
import re

from ytlean.core.ids import is_reference

_DATA_FILE = re.compile(r".+\.(csv|tsv|tab|txt|jsonl?|ndjson|parquet|xlsx?|dta|zip|html?|vtt|srt)", re.IGNORECASE)
_OTHER_FILE = re.compile(r"(\.{0,2}|~|[A-Z]:)[/\\]\S+|\S*[\w-]\.(?!(com|org|net|gov|tv)$)[a-z][a-z0-9]{1,7}")


def names_a_file(text: str) -> bool:
    """Say whether an argument is, or was surely meant as, a path."""
    # os.path answers False where Path would raise for a title too long to be a name.
    if os.path.exists(text):  # noqa: PTH110
        return True
    folder = os.path.dirname(text)  # noqa: PTH120
    looks_like_one = _DATA_FILE.fullmatch(text) or _OTHER_FILE.fullmatch(text) or os.path.isdir(folder)  # noqa: PTH112
    return bool(looks_like_one) and "://" not in text and not is_reference(text)
