"""Estimate where YouTube videos sit on the US left-right spectrum."""

from importlib import import_module
from typing import TYPE_CHECKING

from ytlean.core.errors import InputError, MissingExtraError, ModelError, ServiceError, YtleanError

if TYPE_CHECKING:
    from ytlean.web.server import serve
    from ytlean.workflows.channels import channels
    from ytlean.workflows.diet import diet
    from ytlean.workflows.engagement import engagement
    from ytlean.workflows.estimate import estimate
    from ytlean.workflows.evaluate import evaluate
    from ytlean.workflows.fetch import fetch
    from ytlean.workflows.links import links
    from ytlean.workflows.run import run
    from ytlean.workflows.scale import scale
    from ytlean.workflows.score import score
    from ytlean.workflows.subreddits import subreddits
    from ytlean.workflows.topics import topics
    from ytlean.workflows.train import train
    from ytlean.workflows.validate import validate

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "MissingExtraError",
    "ModelError",
    "ServiceError",
    "YtleanError",
    "channels",
    "diet",
    "engagement",
    "estimate",
    "evaluate",
    "fetch",
    "links",
    "run",
    "scale",
    "score",
    "serve",
    "subreddits",
    "topics",
    "train",
    "validate",
]


def __getattr__(name: str) -> object:
    # Commands load on first use, so that scoring never pays for the other stages' libraries.
    if name in __all__:
        return getattr(import_module("ytlean.web.server" if name == "serve" else f"ytlean.workflows.{name}"), name)
    raise AttributeError(f"module 'ytlean' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
