"""Who may ask what. Pages, REST and MCP all pass through here."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from glossogen.server.site import API
from glossogen.support.errors import InputError

_SHORTEST_TOKEN = 16
_LARGEST_BODY = 4 * 2**20
_READS = ("GET", "HEAD")
# Read-only, the MCP server is built without the tools that write.
_POSTS_THAT_ONLY_READ = ("/mcp", f"{API}/runs/analysis/fields", f"{API}/runs/analysis/query")
# A seat's address holds a token of its own, and its page needs the stylesheets and scripts.
_WITHOUT_THE_TOKEN = ("/seat/", "/static/")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"


@dataclass(frozen=True)
class Access:
    """`host` is the address that is bound, and `names` are others that the server goes by."""

    host: str = "127.0.0.1"
    names: Sequence[str] = ()
    token: str | None = None

    def require_safe(self, *, read_only: bool) -> None:
        if self.token is not None and not (
            len(self.token) >= _SHORTEST_TOKEN and self.token.isascii() and self.token.isprintable()
        ):
            raise InputError(f"the token must be {_SHORTEST_TOKEN} or more ASCII characters.")
        exposed = [name for name in (self.host, *self.names) if not _is_loopback(name)]
        if exposed and not (self.token or read_only):
            raise InputError(
                f"through {exposed[0]!r}, others could spend your API credit and delete your runs. "
                "Set GLOSSOGEN_TOKEN or --token, or serve a public dashboard with --read-only."
            )

    @property
    def binds_every_address(self) -> bool:
        address = _address(self.host)
        return bool(address and address.is_unspecified)

    def goes_by(self, host_header: str) -> bool:
        """A stranger's domain can be pointed at this machine, but an address cannot be a stranger's."""
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
        except ValueError:
            return False
        if _is_loopback(name) or (self.binds_every_address and _address(name)):
            return True
        return name in (each.lower() for each in (self.host, *self.names))


class Guard:
    def __init__(self, app: ASGIApp, access: Access, *, read_only: bool) -> None:
        self._app = app
        self._read_only = read_only
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                lasts = message["status"] == 200 and scope["path"].startswith("/static/")
                # A page that is stored at all is shown as it was after Back.
                caching = {"Cache-Control": "max-age=31536000" if lasts else "no-store"}
                MutableHeaders(scope=message).update(_HEADERS | caching)
            await send(message)

        answer = self._answer_in_its_place(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_with_headers)

    def _answer_in_its_place(self, request: Request) -> Response | None:
        headers, path, writes = request.headers, request.scope["path"], request.method not in _READS
        host = headers.get("host", "")
        if not self._access.goes_by(host):
            return _refusal(request, 403, "This server does not go by that Host. --allow-host adds a name.")
        own_origins = (None, f"http://{host}", f"https://{host}")
        # Following a link here is harmless; having another site's page load or send anything is not.
        is_link = not writes and headers.get("sec-fetch-mode") == "navigate"
        from_here = headers.get("sec-fetch-site") in (None, "none", "same-origin")
        if headers.get("origin") not in own_origins or not (from_here or is_link):
            return _refusal(request, 403, "Requests from another site's pages are refused.")
        is_open = path == "/api/health" or path.startswith(_WITHOUT_THE_TOKEN)
        if self._access.token and not is_open and (answer := _sign_in(request, self._access.token)):
            return answer
        if self._read_only and writes and path not in _POSTS_THAT_ONLY_READ:
            return _refusal(request, 403, "This server is read-only.")
        if "transfer-encoding" in headers and path != "/mcp":  # The MCP SDK has a limit of its own.
            return _refusal(request, 411, "Send a Content-Length.")
        if int(headers.get("content-length", 0)) > _LARGEST_BODY:
            return _refusal(request, 413, f"A request may hold {_LARGEST_BODY:,} bytes at most.")
        return None


def _sign_in(request: Request, token: str) -> Response | None:
    """None if the request holds the token. A browser trades `?token=` for a cookie, once."""

    def same(offered: str | None, wanted: str) -> bool:
        return secrets.compare_digest((offered or "").encode(), wanted.encode())

    # Cookies ignore ports, so each token has a name of its own.
    digest = sha256(token.encode()).hexdigest()
    cookie, proof = f"glossogen_{digest[:8]}", digest[8:]
    # In an address, a plus sign that was pasted as it is reads as a space.
    pasted = request.query_params.get("token", "").replace(" ", "+")
    if request.method == "GET" and same(pasted, token.replace(" ", "+")):
        signed_in = RedirectResponse(request.url.remove_query_params("token"), 303)
        signed_in.set_cookie(cookie, proof, httponly=True, secure=request.url.scheme == "https")
        return signed_in
    if same(request.headers.get("authorization"), f"Bearer {token}") or same(
        request.cookies.get(cookie), proof
    ):
        return None
    refusal = _refusal(
        request, 401, "This server needs its token: open /?token=TOKEN, or send it as a bearer token."
    )
    refusal.headers["WWW-Authenticate"] = "Bearer"
    return refusal


def _refusal(request: Request, status: int, why: str) -> Response:
    """Plain words for a browser, which would be refused a page's stylesheets too."""
    if "text/html" in request.headers.get("accept", ""):
        return PlainTextResponse(why, status)
    return JSONResponse({"detail": why, "problems": [why]}, status)
