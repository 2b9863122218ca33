"""Split and hash the words of many texts at once, as array operations on their bytes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Keys = NDArray[np.uint32]

# Saved models depend on every constant here: a change needs a new model format.
_MIX = [np.uint64(odd) for odd in (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 0xA0761D6478BD642F)]
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
_STEM_BYTES = 5
_SPACE = ord(" ")
_FOLD = bytes(byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() else _SPACE for byte in range(256))
_PADDING = b" " * 8
NGRAMS_PER_WORD = 4


def _eight_bytes_at_each(data: bytes) -> Hashes:
    return np.ndarray(len(data) - 7, "<u8", data, strides=(1,))


def _mix(values: Hashes, multiplier: np.uint64) -> Hashes:
    mixed = values * multiplier
    mixed ^= mixed >> np.uint64(29)
    return mixed


def to_keys(hashes: Hashes) -> Keys:
    """Keep each hash's better mixed half."""
    return (hashes >> np.uint64(32)).astype(np.uint32)


class Words:
    """The words of each text: runs of letters and digits, and each emoji. Text `i` owns `offsets[i]:offsets[i + 1]`."""

    def __init__(self, texts: pl.Series) -> None:
        lengths = texts.str.len_bytes().to_numpy()
        # The texts that go beyond ASCII.
        self.wide_rows = np.flatnonzero(lengths != texts.str.len_chars().to_numpy())
        self.wide_texts = texts.gather(self.wide_rows) if len(self.wide_rows) else texts.clear()
        if len(self.wide_rows):
            plain = self.wide_texts.str.replace_many(list("’‘“”–—…\xa0"), list("''\"\"--. "))
            texts = texts.clone().scatter(self.wide_rows, plain.str.replace_all(r"[^\pL\pM\x00-\x7f]", " $0 "))
            lengths = texts.str.len_bytes().to_numpy()
        self._bytes = b" " + texts.str.join("  ").cast(pl.Binary).item() + _PADDING
        folded = self._bytes.translate(_FOLD)
        in_word = np.frombuffer(folded, np.uint8) != _SPACE
        edges = np.flatnonzero(in_word[1:] != in_word[:-1]) + 1
        self._starts, self._ends = edges[0::2].copy(), edges[1::2].copy()
        text_ends = np.cumsum(lengths.astype(np.int64) + 2)
        self.offsets = np.concatenate([[0], np.searchsorted(self._starts, text_ends)])

        # A word is known by its first and last eight bytes.
        chunks = _eight_bytes_at_each(folded)
        kept = _FIRST_BYTES.take(self._ends - self._starts, mode="clip")
        self._first = chunks[self._starts] & kept
        last = chunks[np.maximum(self._ends - 8, self._starts)] & kept
        self.hashes: Hashes = (_mix(self._first, _MIX[0]) + last) * _MIX[1]

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """The number of words in each text."""
        return np.diff(self.offsets)

    def ngram_keys(self) -> Keys:
        """Give four keys a word: itself, its stem, the pair it ends, and its capitals and following punctuation."""
        previous = np.roll(self.hashes, 1)
        previous[self.offsets[:-1][self.counts > 0]] = 0
        raw = np.frombuffer(self._bytes, np.uint8)
        # Bit 5 is clear in a capital. The byte after a lone space is punctuation or the next word's first letter.
        capitals = (raw.take(self._starts) & 32) | (raw.take(self._ends - 1) & 32) >> 1
        second = raw.take(self._ends + 1)
        second[(second > 64) & (second != ord("|"))] = 65
        shape = capitals.astype(np.uint64) << 16 | raw.take(self._ends).astype(np.uint64) << 8 | second
        hashes = np.empty((len(self.hashes), NGRAMS_PER_WORD), np.uint32)
        hashes[:, 0] = to_keys(self.hashes)
        hashes[:, 1] = to_keys((self._first & _FIRST_BYTES[_STEM_BYTES]) * _MIX[2])
        hashes[:, 2] = to_keys((_mix(previous, _MIX[0]) + self.hashes) * _MIX[3])
        hashes[:, 3] = to_keys(shape * _MIX[3])
        return hashes.ravel()


@dataclass(frozen=True)
class Vocabulary:
    """Finds keys' rows in one probe. Row 0 stands for every unknown key; of two in one slot, the earlier wins."""

    keys: Keys

    @cached_property
    def _shift(self) -> np.uint32:
        return np.uint32(32 - min(len(self.keys).bit_length() + 3, 24))

    @cached_property
    def _slots(self) -> NDArray[np.int32]:
        slots = np.zeros(2 ** (32 - int(self._shift)), np.int32)
        slots[self.keys[:0:-1] >> self._shift] = np.arange(len(self.keys) - 1, 0, -1)
        return slots

    def rows(self, keys: Keys) -> NDArray[np.int32]:
        """Give each key's row."""
        rows = self._slots.take(keys >> self._shift)
        rows *= self.keys.take(rows) == keys
        return rows
