"""Answers the page's requests, under the access rules that the HTTP API shares.

The page asks for changes every second rather than holding a connection open. So a slow or sleeping screen queues
nothing here, and reconnecting is no special case.
"""

import asyncio
import logging
from pathlib import Path
from typing import Any, NoReturn

from tornado.web import Finish, HTTPError, RequestHandler

from streamsnip.errors import StreamsnipError
from streamsnip.views.common.palette import COLOURS, COLOURS_ON_DARK, FURTHER_PATTERN
from streamsnip.views.common.scripts import STATIC
from streamsnip.views.dashboard.access import Access

LONGEST_PAST = 24 * 3600
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_PUBLIC_FILES = ("base.css", "icon.svg")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

log = logging.getLogger(__name__)


def page_files() -> dict[str, str]:
    paths = [*STATIC.iterdir(), *Path(__file__).with_name("static").iterdir()]
    files = {path.name: path.read_text(encoding="utf-8") for path in paths if path.suffix in _MEDIA_TYPES}
    screen, paper = (
        " ".join(f"--pattern-{slot}: {colour};" for slot, colour in enumerate(colours))
        for colours in (COLOURS_ON_DARK, COLOURS)
    )
    files["palette.css"] = f":root {{ {screen} --further: {FURTHER_PATTERN}; }} @media print {{ :root {{ {paper} }} }}"
    return files


class Guarded(RequestHandler):
    def set_default_headers(self) -> None:
        self.clear_header("Server")
        for name, value in _HEADERS.items():
            self.set_header(name, value)

    def compute_etag(self) -> None:
        return None

    def prepare(self) -> None:
        access: Access = self.settings["access"]
        if not access.answers_to(self.request.host_name):
            self.refuse(403, "This dashboard answers only to localhost, 127.0.0.1 and [::1].")
        bearer = self.request.headers.get("Authorization", "").removeprefix("Bearer ")
        admitted = access.accepts_cookie(self.get_cookie(self.settings["cookie"], "")) or access.accepts_token(bearer)
        if not admitted and not self.is_open():
            self.set_header("WWW-Authenticate", "Bearer")
            self.ask_for_token()

    def is_open(self) -> bool:
        return False

    def ask_for_token(self) -> None:
        self.refuse(401, "This needs the dashboard's token, as `Authorization: Bearer TOKEN`.")

    def refuse(self, status: int, reason: str) -> NoReturn:
        self.set_status(status)
        self.send("text/plain", reason)
        raise Finish

    def send(self, media_type: str, content: str | bytes) -> None:
        self.set_header("Content-Type", f"{media_type}; charset=utf-8")
        self.write(content)

    def log_exception(self, kind: Any, error: Any, trace: Any) -> None:
        # Tornado would quote the request, which may hold the token. A bad request has had its answer.
        if not isinstance(error, HTTPError):
            log.error("the dashboard could not answer a request", exc_info=error)


class _Files(Guarded):
    def is_open(self) -> bool:
        return self.path_args[0] in _PUBLIC_FILES or self._offers_the_token()

    def ask_for_token(self) -> None:
        page = self.settings["files"]["sign-in.html"]
        self.set_status(401)
        self.send("text/html", page.replace('"alert" hidden', '"alert"') if "token" in self.request.arguments else page)
        raise Finish

    def get(self, name: str) -> None:
        if self._offers_the_token():
            return self.post(name)
        name = name or "index.html"
        if name not in self.settings["files"]:
            self.refuse(404, "There is no such page.")
        self.send(_MEDIA_TYPES[Path(name).suffix], self.settings["files"][name])

    def post(self, name: str) -> None:
        """Swap the token for a cookie, so that it does not stay in the address bar of a screen on the wall."""
        if self._offers_the_token():
            cookie = self.settings["access"].cookie
            secure = self.request.headers.get("X-Forwarded-Proto") == "https"
            self.set_cookie(
                self.settings["cookie"], cookie, expires_days=400, httponly=True, samesite="Lax", secure=secure
            )
        self.redirect("./", status=303)

    def _offers_the_token(self) -> bool:
        access: Access = self.settings["access"]
        return bool(access.token) and not self.path_args[0] and access.accepts_token(self.get_argument("token", ""))


class _Data(Guarded):
    def whole_number(self, name: str) -> int:
        try:
            return int(self.get_argument(name, "0"))
        except ValueError:
            self.refuse(400, f"`{name}` must be a whole number.")

    @property
    def source(self) -> str:
        # `get_argument` would blank the control characters in a name.
        return self.decode_argument(self.request.query_arguments.get("source", [b""])[0])


class _Changes(_Data):
    def get(self) -> None:
        changes = self.settings["ward"].changes(self.get_argument("edition", ""), self.whole_number("since"))
        self.send("application/json", changes)


class _Bed(_Data):
    def get(self) -> None:
        self.send("application/json", self.settings["ward"].bed(self.source))


class _Past(_Data):
    async def get(self) -> None:
        if not 0 < (seconds := self.whole_number("seconds")) <= LONGEST_PAST:
            self.refuse(400, f"`seconds` must be from 1 to {LONGEST_PAST}.")
        try:
            self.send("application/json", await asyncio.to_thread(self.settings["ward"].past, self.source, seconds))
        except StreamsnipError as error:
            log.warning("cannot read a bed's history: %s", error)
            self.refuse(503, "The history cannot be read now.")


PAGE_ROUTES = [(r"/page/ward", _Changes), (r"/page/bed", _Bed), (r"/page/past", _Past), (r"/(.*)", _Files)]
