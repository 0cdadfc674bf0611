"""A polite, bounded HTTP client for addresses that come from other people's posts."""

import ipaddress
import socket
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException
from urllib.robotparser import RobotFileParser

import urllib3
from ada_url import URL, join_url

from ingest.limits import MEGABYTE

AGENT = "newsgraph"
PAGE_BYTES = 5 * MEGABYTE
PAGE_SECONDS = 20.0
PAUSE_SECONDS = 1.0
"""Between two requests to one host, unless its robots.txt asks for more."""
_LONGEST_PAUSE_SECONDS = 30
_REDIRECTS = 5
_EMBEDS_IPV4 = [ipaddress.ip_network(network) for network in ("64:ff9b::/96", "::/96", "::ffff:0:0/96")]
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")


class FetchError(Exception):
    """Why one page was not fetched, in words that read on from a count of pages."""


class UnreachableError(FetchError):
    pass


@dataclass(frozen=True)
class Page:
    url: str
    content: bytes
    status: int = 200
    type: str = ""
    location: str | None = None


def is_public(address: str) -> bool:
    """False for loopback, private, link-local, multicast and reserved addresses, also when wrapped in IPv6."""
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if any(ip in network for network in _EMBEDS_IPV4):
            return is_public(str(ipaddress.IPv4Address(ip.packed[-4:])))
        if ip.sixtofour or ip.teredo or ip not in _GLOBAL_UNICAST:
            return False
    return ip.is_global and not ip.is_multicast


class Client:
    """Safe to share between threads. Each host gets one request at a time."""

    def __init__(self, *, private: bool = False) -> None:
        self._private = private
        self._turns: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._next_request: dict[str, float] = {}
        self._pauses: dict[str, float] = {}
        self._rules: dict[str, RobotFileParser | FetchError] = {}

    def page(self, url: str) -> Page:
        page = self._follow(url, obey=True)
        if page.status != 200:
            raise FetchError(f"answered with status {page.status}")
        if "html" not in page.type:
            raise FetchError("were not web pages")
        return page

    def _follow(self, url: str, *, obey: bool) -> Page:
        try:
            for _ in range(_REDIRECTS + 1):
                target = URL(url)
                if target.protocol not in ("http:", "https:"):
                    break
                if obey and not self._allowed(target):
                    raise FetchError("are closed to robots")
                page = self._in_turn(target)
                if not page.location:
                    return page
                url = join_url(url, page.location)
        except ValueError as error:
            raise FetchError("had no usable address") from error
        raise FetchError("redirected too often, or away from the web")

    def _allowed(self, target: URL) -> bool:
        with self._turns[target.origin]:
            if target.origin not in self._rules:
                self._rules[target.origin] = self._read_rules(target)
        if isinstance(rules := self._rules[target.origin], FetchError):
            raise rules
        return rules.can_fetch(AGENT, target.href)

    def _read_rules(self, target: URL) -> RobotFileParser | FetchError:
        try:
            page = self._follow(f"{target.origin}/robots.txt", obey=False)
        except FetchError as error:
            return error
        rules = RobotFileParser()
        rules.parse(page.content.decode(errors="replace").splitlines() if page.status == 200 else [])
        pause = float(rules.crawl_delay(AGENT) or 0)
        if page.status >= 500 or page.status == 429 or pause > _LONGEST_PAUSE_SECONDS:
            return FetchError("are on sites that ask robots to wait")
        self._pauses[target.hostname] = pause
        return rules

    def _in_turn(self, target: URL) -> Page:
        host = target.hostname
        address = self._address(host)
        with self._turns[host]:
            time.sleep(max(0, self._next_request.get(host, 0) - time.monotonic()))
            try:
                return _request(target, address)
            finally:
                self._next_request[host] = time.monotonic() + max(PAUSE_SECONDS, self._pauses.get(host, 0))

    def _address(self, host: str) -> str:
        """The request goes to the very address that was checked, so a second answer from DNS cannot divert it."""
        try:
            found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            raise UnreachableError("could not be reached") from error
        addresses = [str(entry[4][0]) for entry in sorted(found, key=lambda entry: entry[0] != socket.AF_INET)]
        if not (self._private or all(map(is_public, addresses))):
            raise FetchError("are at addresses that are not public (--fetch-private allows those)")
        return addresses[0]


def _request(target: URL, address: str) -> Page:
    connection: urllib3.connection.HTTPConnection
    if target.protocol == "https:":
        name, port = target.hostname.strip("[]"), int(target.port or 443)
        connection = urllib3.connection.HTTPSConnection(address, port, timeout=PAGE_SECONDS, server_hostname=name)
    else:
        connection = urllib3.connection.HTTPConnection(address, int(target.port or 80), timeout=PAGE_SECONDS)
    deadline = time.monotonic() + PAGE_SECONDS
    try:
        connection.connect()
    except (OSError, urllib3.exceptions.HTTPError) as error:
        connection.close()
        raise UnreachableError("could not be reached") from error
    # A timeout on each read would let a server that drips bytes hold us for ever.
    watchdog = threading.Timer(deadline - time.monotonic(), _hang_up, [connection.sock])
    watchdog.start()
    try:
        headers = {"Host": target.host, "User-Agent": AGENT, "Accept": "text/html,*/*;q=0.1", "Accept-Encoding": "gzip"}
        connection.request("GET", target.pathname + target.search, headers=headers, preload_content=False)
        with connection.getresponse() as response:
            type, location = response.headers.get("Content-Type", "text/html").lower(), response.get_redirect_location()
            wanted = response.status == 200 and ("html" in type or type.startswith("text/"))
            content = response.read(PAGE_BYTES + 1) if wanted else b""
    except (OSError, HTTPException, urllib3.exceptions.HTTPError) as error:
        if time.monotonic() < deadline:
            raise FetchError("broke off") from error
    finally:
        watchdog.cancel()
        connection.close()
    if time.monotonic() >= deadline:
        raise FetchError(f"took more than {PAGE_SECONDS:.0f} s")
    if len(content) > PAGE_BYTES:
        raise FetchError(f"were larger than {PAGE_BYTES // MEGABYTE} MB")
    return Page(target.href, content, response.status, type, location or None)


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
