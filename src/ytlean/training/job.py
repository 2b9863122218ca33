"""What a recipe is given, and what it gives back."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from ytlean.models.heads import Heads

if TYPE_CHECKING:
    from ytlean.training.loop import Schedule
    from ytlean.training.networks import Network


@dataclass(frozen=True)
class Settings:
    """The user's choices. `None` leaves a choice to the recipe."""

    recipe: str
    encoder: str | None = None
    fields: tuple[str, ...] | None = None
    context: tuple[str, ...] = ()
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    max_tokens: int | None = None
    layers: int | None = None
    teachers: tuple[str, ...] = ()
    vectors: str | None = None
    embeddings: str | None = None
    width: int | None = None
    search_rows: int | None = None
    seed: int = 0

    def schedule(self, default: "Schedule") -> "Schedule":
        """Override a recipe's schedule with whatever the user chose."""
        chosen = {name: getattr(self, name) for name in ("epochs", "batch_size", "learning_rate", "seed")}
        return replace(default, **{name: value for name, value in chosen.items() if value is not None})


@dataclass(frozen=True)
class Job:
    """Checked rows: text fields, `channel_id`, and any of `political`, `ideology` and `label`, null where unknown."""

    train: pl.DataFrame
    valid: pl.DataFrame
    settings: Settings
    checkpoints: Path


@dataclass(frozen=True)
class Fitted:
    """Trained networks, whose outputs are averaged, with whatever the model's record should say of them."""

    heads: Heads
    fields: tuple[str, ...]
    networks: "tuple[Network, ...]"
    quantise: bool = False
    details: dict[str, Any] = field(default_factory=dict)
