"""The `ytlean` entry point."""

import atexit
import gc
import logging
import sys
from importlib import import_module
from typing import Annotated

import typer

from ytlean import __version__
from ytlean.cli.display import NoteHandler, progress_bar
from ytlean.cli.hyphen_ids import protect_ids
from ytlean.core.errors import YtleanError
from ytlean.core.progress import logger, showing_progress

COMMANDS = (
    "score", "fetch", "channels", "diet", "engagement", "serve", "links", "subreddits",
    "scale", "train", "evaluate", "run", "validate", "topics", "estimate",
)  # fmt: skip
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"ytlean {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Estimate where YouTube videos sit on the US left-right spectrum."""


def build_app(commands: tuple[str, ...] = COMMANDS) -> typer.Typer:
    """Register each command: the function of that name in the module of that name."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name in commands:
        module = import_module(f"ytlean.cli.{name}")
        app.command(name, context_settings=getattr(module, "CONTEXT_SETTINGS", None))(getattr(module, name))
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run one command. Bad input exits 2 with one plain message."""
    if arguments is None:
        arguments = sys.argv[1:]
        # Imports and parsed files make many objects and little garbage. Searching them took a quarter of start-up.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    if arguments[:1] in (["score"], ["fetch"]):
        arguments = protect_ids(arguments)
    # Building only the named command keeps start-up short.
    app = build_app(tuple(name for name in COMMANDS if [name] == arguments[:1]) or COMMANDS)
    handler = NoteHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with showing_progress(progress_bar):
            app(arguments, prog_name="ytlean")
    except (YtleanError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise SystemExit(2) from None
    finally:
        logger.removeHandler(handler)
