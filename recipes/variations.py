"""Altered copies of titles, with no labels. What teachers say of them shows a student what each word is worth."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from mirrored import CAMPS, PEOPLE

NAMES = [name for table in (PEOPLE, CAMPS) for names in table.values() for name in names.split(", ")]
SURNAMES = ["Harris", "Clinton", "Hillary", "Kamala", "Vance", "Bernie", "GOP", "MAGA", "Fox News", "CNN", "the Left"]
KNOWN_NAME = re.compile(rf"\b(?:{'|'.join(sorted([*NAMES, *SURNAMES], key=lambda name: -len(name)))})\b")
# Below 1, rare words are drawn more often than they occur.
FREQUENCY_POWER = 0.6


class Variations:
    """Draws from `titles`, and puts in words and pairs of words from `texts`."""

    def __init__(self, titles: Sequence[str], texts: Sequence[str]) -> None:
        self.draw, self.titles, self.texts = random.Random(0), titles, texts
        counts = Counter(word for text in texts for word in re.findall(r"[^\W\d_]{3,}", text))
        self.words = [word for word, count in counts.items() if count > 1]
        self.totals = list(accumulate(counts[word] ** FREQUENCY_POWER for word in self.words))

    def _shortened(self, words: list[str]) -> list[str]:
        if self.draw.random() < 0.5:
            return [word for word in words if self.draw.random() > 0.25]
        size = self.draw.randint(min(2, len(words)), len(words))
        start = self.draw.randint(0, len(words) - size)
        return words[start : start + size]

    def _spliced(self, words: list[str]) -> list[str]:
        other = self.draw.choice(self.titles).split()
        return words[: self.draw.randint(1, len(words))][:8] + other[self.draw.randrange(len(other)) :][-8:]

    def _with_other_words(self, words: list[str]) -> list[str]:
        words = (self._shortened(words) or words) if self.draw.random() < 0.5 else words
        for word in self.draw.choices(self.words, cum_weights=self.totals, k=self.draw.randint(1, 2)):
            words[self.draw.randrange(len(words))] = word
        return words

    def _with_other_phrase(self, words: list[str]) -> list[str]:
        other, place = self.draw.choice(self.texts).split(), self.draw.randrange(len(words))
        start = self.draw.randrange(len(other))
        return words[:place] + other[start : start + self.draw.randint(2, 3)] + words[place + 2 :]

    def _with_other_names(self, words: list[str]) -> list[str]:
        title, found = KNOWN_NAME.subn(lambda _: self.draw.choice(NAMES), " ".join(words))
        return title.split() if found else self._with_other_phrase(words)

    def one(self) -> str:
        """Alter a title in one of the five ways."""
        changes = (
            self._shortened,
            self._spliced,
            self._with_other_words,
            self._with_other_phrase,
            self._with_other_names,
        )
        return " ".join(self.draw.choice(changes)(self.draw.choice(self.titles).split()))
