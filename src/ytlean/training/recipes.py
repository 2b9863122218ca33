"""The table of recipes: what each reads, which settings it takes, and where its code is."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from ytlean.core.errors import InputError
from ytlean.models.text import FIELDS
from ytlean.training.job import Fitted, Job, Settings

EMBEDDINGS = ("random", "frozen", "fine-tuned")
CONTEXT_FIELDS = ("channel_title", "description", "tags")
_ENCODER = ("encoder", "layers")
_WORDS = ("vectors", "embeddings", "width")
_SMALLEST = {"epochs": 1, "batch_size": 1, "max_tokens": 4, "layers": 1, "width": 1, "search_rows": 10, "seed": 0}
_LARGEST = {"width": 4096, "seed": 2**32 - 1}


@dataclass(frozen=True)
class Recipe:
    """One way to train.

    Attributes:
        function: `module.function` within this package. It is imported only when used, as it needs torch.
        options: The settings that it takes and some other recipes do not.
        targets: It learns the first of these that the data has or, with `joint`, all of them.
        fields: The text it reads by default, where the data has it.
        held_out: The shares for validation and for testing.
        distinct: Whether it keeps only one copy of a repeated text.
    """

    function: str
    options: tuple[str, ...]
    targets: tuple[str, ...] = ("label", "ideology")
    joint: bool = False
    fields: tuple[str, ...] = ("title",)
    held_out: tuple[float, float] = (0.16, 0.20)
    distinct: bool = True

    def load(self) -> Callable[[Job], Fitted]:
        """Import the function that trains."""
        module, name = self.function.split(".")
        return getattr(import_module(f"ytlean.training.{module}"), name)


def _bundled(name: str, *options: str) -> Recipe:
    targets = ("label", "ideology", "political")
    return Recipe(f"bundled.{name}", (*options, "context"), targets, joint=True, held_out=(0.10, 0.10), distinct=False)


RECIPES = {
    "default": _bundled("default", *_ENCODER, "teachers"),
    "fast": _bundled("fast", "teachers"),
    "teacher": _bundled("teacher", *_ENCODER),
    "lai": Recipe(
        "papers.lai",
        (*_ENCODER, "search_rows"),
        targets=("ideology", "label"),
        fields=("title", "channel_title", "description", "tags"),
        held_out=(0.04, 0.15),
        distinct=False,
    ),
    "polytc": Recipe("papers.polytc", _ENCODER),
    "word2vec-cnn": Recipe("papers.word2vec_cnn", _WORDS),
    "glove-lstm": Recipe("papers.glove_lstm", _WORDS),
}


def _flag(setting: str) -> str:
    return "--teacher" if setting == "teachers" else "--" + setting.replace("_", "-")


def _check_numbers(settings: Settings) -> None:
    for name, smallest in _SMALLEST.items():
        value, largest = getattr(settings, name), _LARGEST.get(name, math.inf)
        if value is not None and not (isinstance(value, int) and smallest <= value <= largest):
            limits = f"from {smallest} to {largest}" if name in _LARGEST else f"of at least {smallest}"
            raise InputError(f"{_flag(name)} must be a whole number {limits}, not {value!r}.")
    rate = settings.learning_rate
    if rate is not None and not (isinstance(rate, int | float) and 0 < rate <= 1):
        raise InputError(f"--learning-rate must be above 0 and at most 1, such as 5e-5, not {rate!r}.")


def _check_vectors(settings: Settings) -> None:
    if settings.embeddings not in (None, *EMBEDDINGS):
        raise InputError(f"--embeddings must be one of {', '.join(EMBEDDINGS)}, not {settings.embeddings!r}.")
    if settings.embeddings == "random":
        if settings.vectors:
            raise InputError("--embeddings random reads no vectors. Leave out --vectors, or choose another.")
    elif not settings.vectors:
        raise InputError(
            f"The recipe {settings.recipe} starts from word vectors. Give a word2vec or GloVe file with --vectors, "
            "or start without any: --embeddings random."
        )
    elif not Path(settings.vectors).is_file():
        raise InputError(f"There is no file of word vectors at {settings.vectors}.")


def recipe_for(settings: Settings) -> Recipe:
    """Find the chosen recipe, refusing any setting that it would ignore or could not use."""
    if settings.recipe not in RECIPES:
        raise InputError(f"There is no recipe {settings.recipe!r}. Choose from {', '.join(RECIPES)}.")
    recipe = RECIPES[settings.recipe]
    for option in dict.fromkeys(option for other in RECIPES.values() for option in other.options):
        if getattr(settings, option) and option not in recipe.options:
            takers = ", ".join(name for name, other in RECIPES.items() if option in other.options)
            raise InputError(f"The recipe {settings.recipe} takes no {_flag(option)}. It is for: {takers}.")
    for field in settings.fields or ():
        if field not in FIELDS:
            raise InputError(f"{field!r} is not a text field. Choose from {', '.join(FIELDS)}.")
    allowed = [field for field in CONTEXT_FIELDS if field not in (settings.fields or recipe.fields)]
    for field in settings.context:
        if field not in allowed:
            raise InputError(f"--context takes {', '.join(CONTEXT_FIELDS)}, unless --fields has them: not {field!r}.")
    _check_numbers(settings)
    if "vectors" in recipe.options:
        _check_vectors(settings)
    return recipe
