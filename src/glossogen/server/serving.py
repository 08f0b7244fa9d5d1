"""Binding a port and serving on it."""

import socket

import uvicorn

from glossogen.server.app import create_app
from glossogen.server.guard import Access
from glossogen.server.site import Site
from glossogen.support.errors import InputError
from glossogen.support.machine import expect_many_objects


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        why = (error.strerror or "").partition(" (while")[0]
        raise InputError(
            f"cannot listen on {host}, port {port}: {why}. Try another --port or --host."
        ) from error


def address_of(listener: socket.socket, access: Access) -> str:
    host = "localhost" if access.binds_every_address else access.host
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def web_server(site: Site, access: Access) -> uvicorn.Server:
    # No access log: an address may hold the token. An open event stream must not hold up Ctrl-C.
    app = create_app(site, access)
    return uvicorn.Server(uvicorn.Config(app, ws="none", log_level="warning", timeout_graceful_shutdown=1))


def serve_until_stopped(site: Site, access: Access, listener: socket.socket) -> None:
    expect_many_objects()
    web_server(site, access).run([listener])
