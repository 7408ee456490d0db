"""`Server`: the report's page with every picture, for a browser on this machine or through a tunnel."""

import os
import re
import secrets
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any

from boxscore.render.report.contents import Page
from boxscore.render.report.templates import security_policy

HOST = "127.0.0.1"
# Each takes a thread. A browser opens about six.
MOST_CONNECTIONS = 64
_BUSY = (
    "HTTP/1.1 503 Service Unavailable\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n"
    f"boxscore serves at most {MOST_CONNECTIONS} connections at once. Close some, and try again."
).encode()
# A site can point its own name at this machine, but its requests then carry that name.
# Any port passes, since a tunnel changes it.
_OWN_NAMES = re.compile(r"(?i)(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]{1,5})?")
_PICTURE = re.compile(r"pictures/(0|[1-9][0-9]{0,9})")


class Server(ThreadingTCPServer):
    """It takes its port at once, so that a busy one is refused before anything is scored."""

    daemon_threads = True
    # On Windows this would let two servers share a port.
    allow_reuse_address = os.name == "posix"
    request_queue_size = 64

    def __init__(self, port: int = 0) -> None:
        super().__init__((HOST, port), _Handler)
        self.token = secrets.token_urlsafe(24)
        self._connections: set[object] = set()

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.server_address[1]}/{self.token}/"

    def show(self, page: Page) -> None:
        """Call this before `serve_forever`."""
        self._page, self._html = page, page.html().encode(errors="backslashreplace")
        Thread(target=page.pack_opening_parts, daemon=True).start()

    def content(self, name: str) -> tuple[str, bytes] | None:
        """Return the media type and the bytes of what follows the token. No name is ever used as a path."""
        parts, pictures = self._page.parts, self._page.pictures
        if not name:
            return "text/html; charset=utf-8", self._html
        if name.startswith("parts/") and (part := name.removeprefix("parts/")) in parts:
            return "application/octet-stream", parts[part]
        if (picture := _PICTURE.fullmatch(name)) and int(picture[1]) < len(pictures):
            return pictures.whole(int(picture[1]))
        return None

    def verify_request(self, request: Any, client_address: Any) -> bool:
        if len(self._connections) >= MOST_CONNECTIONS:
            request.sendall(_BUSY)
            return False
        self._connections.add(request)
        return True

    def shutdown_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().shutdown_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A browser drops the pictures that it no longer needs, and Ctrl-C closes a new connection.
        if request in self._connections and not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 120

    def do_GET(self) -> None:
        hosts = self.headers.get_all("Host", [])
        token, slash, name = self.path.partition("?")[0].removeprefix("/").partition("/")
        if len(hosts) != 1 or not _OWN_NAMES.fullmatch(hosts[0]):
            self._refuse(HTTPStatus.FORBIDDEN, "boxscore answers only under 127.0.0.1 or localhost.")
        elif not (secrets.compare_digest(token.encode(), self.server.token.encode()) and slash):
            self._refuse(HTTPStatus.FORBIDDEN, "Open the whole address that boxscore printed.")
        else:
            self._serve(name)

    def _serve(self, name: str) -> None:
        try:
            found = self.server.content(name)
        except MemoryError:
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, "There is not enough memory. View fewer images.")
            return
        if found:
            self._answer(HTTPStatus.OK, *found)
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such part or picture.")

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self.close_connection = True
        self._answer(status, "text/plain; charset=utf-8", reason.encode())

    def _answer(self, status: HTTPStatus, media_type: str, content: bytes) -> None:
        headers = {
            "Content-Type": media_type,
            "Content-Length": str(len(content)),
            "Content-Security-Policy": f"{security_policy(served=True)}; frame-ancestors 'none'",
            "Cache-Control": "private, max-age=600" if media_type.startswith("image/") else "no-store",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
        }
        self.send_response(status)
        for name, value in (headers | ({"Connection": "close"} if self.close_connection else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the token out of logs."""
