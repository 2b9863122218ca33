"""Tell English titles from the rest: by script, then by how much likelier their words are in another language."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ytlean.models.ngrams import WeightTable
from ytlean.models.words import Words, to_keys

TABLE = Path(__file__).with_name("bundled") / "languages.safetensors"
# In natural-log odds. A foreign name or two in an English title stays below it.
FOREIGN_EVIDENCE = 5.0
# One character of another script often carries as much as several Latin letters.
OTHER_SCRIPT_WEIGHT = 2
_OTHER_LETTER = r"[\pL&&\P{Latin}]"


@cache
def _table() -> WeightTable:
    return WeightTable(TABLE)


def is_foreign(words: Words) -> NDArray[np.bool_]:
    """Say which texts are clearly not English."""
    foreign = _table().totals(to_keys(words.hashes), words.offsets).max(axis=0) > FOREIGN_EVIDENCE
    if len(words.wide_rows) and (has_other := words.wide_texts.str.contains(_OTHER_LETTER)).any():
        mixed = words.wide_texts.filter(has_other).str
        mostly_other = OTHER_SCRIPT_WEIGHT * mixed.count_matches(_OTHER_LETTER) > mixed.count_matches(r"\p{Latin}")
        foreign[words.wide_rows[has_other.to_numpy()][mostly_other.to_numpy()]] = True
    return foreign
