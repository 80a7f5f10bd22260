"""Serves one table's page on loopback. Only a browser that has the address, with its token, can see or change it."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import flask
import msgspec
from waitress import wasyncore
from waitress.server import TcpWSGIServer, create_server

from sprouts.jobs.common.errors import InputError
from sprouts.jobs.playing.table import Reply, Request, Table
from sprouts.jobs.reporting.viewer.page import render_page

LOOPBACK = "127.0.0.1"
MOST_BODY_BYTES, MOST_HEADER_BYTES, MOST_CONNECTIONS = 256 << 10, 64 << 10, 64
# How soon the server notices that it is to end.
POLL_SECONDS = 0.1


def application(table: Table, token: str) -> flask.Flask:
    app, lock = flask.Flask(__name__, static_folder=None), threading.Lock()
    # A page of another site could reach loopback under a name of its own.
    app.config.update(TRUSTED_HOSTS=[LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=MOST_BODY_BYTES)
    page = render_page("Sprouts", None)

    @app.before_request
    def admit() -> None:
        request = flask.request
        own_origin = f"http://{request.host}"
        if not secrets.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            flask.abort(403, "Use the whole address that `sprouts play` printed.")
        if request.headers.get("Origin", own_origin if request.method in ("GET", "HEAD") else "") != own_origin:
            flask.abort(403, "The request came from another site.")

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers.update(
            {
                "Content-Security-Policy": f"{page.policy}; frame-ancestors 'none'",
                "Referrer-Policy": "same-origin",
                "X-Content-Type-Options": "nosniff",
                "Cache-Control": "no-store",
            }
        )
        return response

    @app.get(f"/{token}/")
    def show() -> str:
        return page.html

    @app.route(f"/{token}/game", methods=["GET", "POST"])
    def game() -> flask.Response:
        request: Request | None = None
        if flask.request.method == "POST":
            try:
                request = msgspec.json.decode(flask.request.get_data(), type=Request)
            except (msgspec.DecodeError, InputError, UnicodeError) as error:
                return flask.Response(str(error), 400, mimetype="text/plain")
        with lock:
            state = table.state(table.handle(request) if request else Reply())
        return flask.Response(msgspec.json.encode(state), mimetype="application/json")

    return app


@contextmanager
def serving(table: Table, port: int) -> Iterator[str]:
    """Gives the address. Port 0 is any free one."""
    token, sockets, ending = secrets.token_urlsafe(16), dict[int, Any](), threading.Event()
    try:
        server = create_server(
            application(table, token),
            sockets,
            host=LOOPBACK,
            port=port,
            max_request_body_size=MOST_BODY_BYTES,
            max_request_header_size=MOST_HEADER_BYTES,
            connection_limit=MOST_CONNECTIONS,
        )
    except OSError as error:
        wasyncore.close_all(sockets)
        raise OSError(f"cannot listen on port {port}: {error.strerror}") from error
    assert isinstance(server, TcpWSGIServer)

    def serve() -> None:
        while not ending.is_set():
            wasyncore.loop(POLL_SECONDS, use_poll=True, map=sockets, count=1)

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield f"http://{LOOPBACK}:{server.getsockname()[1]}/{token}/"
    finally:
        ending.set()
        thread.join()
        server.task_dispatcher.shutdown()
        wasyncore.close_all(sockets)
