"""`serve`: check the options, listen, and open the browser."""

import contextvars
import logging
import os
import signal
import socket
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address
from typing import TYPE_CHECKING

from ytlean.core.errors import InputError
from ytlean.core.extras import require
from ytlean.core.progress import logger, warn
from ytlean.web.limits import DEFAULT_HOST, DEFAULT_PORT, DEFAULT_SHEET_FOLDER, MIN_TOKEN_CHARACTERS

if TYPE_CHECKING:
    from fastapi import FastAPI
    from uvicorn import Server

PathLike = str | os.PathLike[str]
_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_token(token: str | None, host: str, allow_hosts: Sequence[str]) -> None:
    if token is None and (allow_hosts or not _is_loopback(host)):
        raise InputError(
            f"Serving as {(*allow_hosts, host)[0]!r} lets other machines in, so it needs a token. Put a secret of "
            f"{MIN_TOKEN_CHARACTERS} or more characters in the environment variable YTLEAN_TOKEN, or give --token."
        )
    if token is not None and (len(token) < MIN_TOKEN_CHARACTERS or not all("!" <= letter <= "~" for letter in token)):
        raise InputError(
            f"The token needs {MIN_TOKEN_CHARACTERS} or more ASCII letters, digits or signs, and no space."
        )


def listen(host: str, port: int) -> socket.socket:
    """Open the port, so that a visitor who comes before the server is ready just waits."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Choose another with --port.") from error
    # asyncio leaves this off for a socket it is handed, and each reply's body would wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def build_server(app: "FastAPI") -> "Server":
    """Set up a server that keeps no log of requests and believes no proxy's headers."""
    import uvicorn

    config = uvicorn.Config(
        app, log_config=None, access_log=False, proxy_headers=False, server_header=False, ws="none",
        timeout_keep_alive=120, timeout_graceful_shutdown=2,
    )  # fmt: skip
    return uvicorn.Server(config)


def _run(server: "Server", listener: socket.socket) -> None:
    # Closing the terminal must delete the uploads, as Ctrl+C does. Under nohup the signal stays ignored.
    can_hang_up = hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL
    if can_hang_up and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    # The terminal's notes and progress bars are for commands, not for each keystroke on the page.
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        with suppress(KeyboardInterrupt):
            contextvars.Context().run(server.run, [listener])
    finally:
        logger.setLevel(level)


def serve(
    *,
    port: int = DEFAULT_PORT,
    browser: bool = True,
    model: PathLike = "default",
    sheets: Sequence[PathLike] = (),
    sheet_folder: PathLike = DEFAULT_SHEET_FOLDER,
    host: str = DEFAULT_HOST,
    allow_hosts: Sequence[str] = (),
    token: str | None = None,
) -> None:
    """Serve the page and the HTTP API until interrupted.

    Args:
        port: The port to listen on; 0 picks a free one.
        browser: Open the page.
        model: A bundled model's name or a model folder.
        sheets: Coding sheets to fill in where they lie.
        sheet_folder: Where the page keeps the coding sheets that it draws.
        host: The address to listen on. Any but loopback needs a token.
        allow_hosts: Other names by which visitors may call this server. They need a token too.
        token: A secret that every visitor must give.
    """
    _check_token(token, host, allow_hosts)
    require("web", "fastapi", "uvicorn", "python_multipart")
    from ytlean.web.app import create_app

    names = [host, *allow_hosts, *([] if _is_loopback(host) else [socket.gethostname()])]
    app = create_app(model=model, sheets=sheets, sheet_folder=sheet_folder, hosts=names, token=token)
    with listen(host, port) as listener:
        shown = _EVERY_ADDRESS.get(host, host)
        address = f"http://{f'[{shown}]' if ':' in shown else shown}:{listener.getsockname()[1]}/"
        warn(f"ytlean is at {address} (press Ctrl+C to stop).")
        if not _is_loopback(host):
            warn("Other machines can reach it, and the connection is not encrypted. Use it on a network you trust.")
        if browser:
            threading.Thread(target=webbrowser.open, args=[address + "#coding" * bool(sheets)], daemon=True).start()
        _run(build_server(app), listener)
