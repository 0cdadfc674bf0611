"""Which links are the same, which are articles, and which outlet each belongs to. No request is ever made."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import parse_qs

from ada_url import normalize_url

from ingest import hosts
from ingest.limits import ID_BYTES

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_PARTS = re.compile(r"(https?)://(?:[^/@]*@)?(\[[^\]]*\]|[^/:]+)(:\d+)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?")
_BARE_HOST = re.compile(r"(?://)?(?:[^\W_][\w-]*\.)+[^\W\d_][\w-]+\.?(?::\d+)?(?:[/?#]|$)")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9_~-]")
_ARCHIVED = re.compile(r"/(?:web/|newest/|oldest/|o/\w+/)?(?:[\d.*-]+(?:[a-z]{2}_)?/)?((?:https?:/|[\w-]+\.[a-z]).*)")
_AMP_CACHE = re.compile(r"/(?:amp|[cv])/(?:s/)?(.+)")
_YOUTUBE_VIDEO = re.compile(r"/(?:shorts|embed|live|v)/([\w-]+)")
_MEDIA = re.compile(
    r"\.(?:jpe?g|png|gifv?|webp|svg|bmp|avif|heic|mp4|m4[av]|mov|webm|mp3|ogg|wav|m3u8)(?::\w+)?$", re.I
)
_FEDIVERSE_POST = re.compile(r"/(?:@[^/]+|users/[^/]+/statuses)/\d{15,}$")
_MAX_WRAPPERS = 5


def canonical_url(raw: str) -> str | None:
    """One spelling for all links to a page, or None for what is no web address."""
    parts = _canonical(raw)
    return parts and parts[0]


def article_url(raw: str) -> str | None:
    """The canonical address, unless it is a platform's permalink, a media file or an unresolved short link."""
    return (found := article_and_source(raw)) and found[0]


def article_and_source(raw: str) -> tuple[str, str | None] | None:
    if not (parts := _canonical(raw)):
        return None
    url, host, path = parts
    if _holds_no_articles(host) or _MEDIA.search(path) or _FEDIVERSE_POST.match(path):
        return None
    return url, _source(host, path)


def source_of(raw: str) -> str | None:
    """The outlet behind a link or a bare domain: its registered domain or, on a shared host, its own part of that.

    None where the link does not tell, as for a video on YouTube or for `wordpress.com` itself.
    """
    parts = _canonical(raw)
    return None if not parts or _holds_no_articles(parts[1]) else _source(parts[1], parts[2])


def _canonical(raw: str, wrappers: int = 0) -> tuple[str, str, str] | None:
    """The canonical address, with its host and path."""
    raw = raw.strip()
    if not raw.startswith("https://") and _BARE_HOST.match(raw):
        raw = "https://" + raw.removeprefix("//")
    try:
        parts = _PARTS.match(normalize_url(raw))
    except ValueError:
        return None
    if not parts:
        return None
    scheme, host, port, path, query, fragment = parts.groups("")
    host = _plain_host(host)
    if host in hosts.WRAPPERS or host.endswith(".cdn.ampproject.org"):
        target = _wrapped(host, path, query) if wrappers < _MAX_WRAPPERS else None
        if target and (unwrapped := _canonical(target, wrappers + 1)):
            return unwrapped
    if "%" in path:
        path = _ESCAPE.sub(_plain_escape, path)
    path = path.rstrip("/")
    if host in hosts.YOUTUBE and (video := _youtube_video(host, path, query)):
        host, path, query = "youtube.com", "/watch", f"v={video}"
    if query:
        pairs = (pair for pair in re.split("&(?:amp;)*", query) if pair and not _tracks(pair.partition("=")[0], host))
        query = "&".join(sorted(pairs, key=lambda pair: pair.partition("=")[0]))
    if not (port or _is_address(host)):
        scheme = "https"
    # A fragment that starts like a path is the page's address in a single-page site.
    route = f"#{fragment}" if fragment.startswith(("/", "!/")) and len(fragment) > 2 else ""
    url = f"{scheme}://{host}{port}{path or '/'}{'?' if query else ''}{query}{route}"
    return (url, host, path) if host and len(url) <= ID_BYTES else None


@lru_cache(1 << 16)
def _plain_host(host: str) -> str:
    host = host.strip(".")
    while (prefix := re.match(r"(?:www\d?|m|mobile|amp)\.", host)) and _suffixes().privatesuffix(host[prefix.end() :]):
        host = host[prefix.end() :]
    return host.removeprefix("www.") if host.count(".") > 1 else host


def _wrapped(host: str, path: str, query: str) -> str | None:
    """The target that an archive, cache or redirect link spells out."""
    if names := hosts.WRAPPERS.get(host):
        values = parse_qs(query)
        if path.rstrip("/") in hosts.REDIRECT_PATHS and (name := next((n for n in names if n in values), None)):
            return values[name][0]
    found = (_ARCHIVED if host in hosts.ARCHIVES else _AMP_CACHE).match(path)
    return found and re.sub(r"^(https?):/+", r"\1://", found[1]) + (f"?{query}" if query else "")


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()


def _youtube_video(host: str, path: str, query: str) -> str | None:
    found = re.match(r"/([\w-]+)", path) if host == "youtu.be" else _YOUTUBE_VIDEO.match(path)
    found = found or (re.search(r"(?:^|[&;])v=([\w-]+)", query) if path == "/watch" else None)
    return found and found[1]


def _tracks(name: str, host: str) -> bool:
    name = name.lower()
    return name in hosts.TRACKING or name.startswith(hosts.TRACKING_PREFIXES) or (name, host) in hosts.TRACKING_ON


def _is_address(host: str) -> bool:
    return host[-1:].isdigit() or host.startswith("[")


@lru_cache(1 << 16)
def _holds_no_articles(host: str) -> bool:
    labels = host.split(".")
    return any(".".join(labels[start:]) in hosts.NOT_ARTICLES for start in range(len(labels)))


def _source(host: str, path: str) -> str | None:
    if host not in hosts.SHARED_BY_PATH:
        return _domain(host)
    owner = hosts.SHARED_BY_PATH[host].match(path)
    if owner and host == "open.substack.com":
        return f"{owner[1].lower()}.substack.com"
    return owner and host + owner[0].lower()


@lru_cache(1 << 16)
def _domain(host: str) -> str | None:
    if _is_address(host):
        return host
    domain: str | None = _suffixes().privatesuffix(host)
    if domain in hosts.SHARED_BY_SUBDOMAIN:
        return _suffixes().subdomain(host, 1)
    if domain is None and host in hosts.SUFFIXES_THAT_PUBLISH:
        return host
    return None if domain in hosts.SHARED_WITHOUT_OWNER or host in hosts.SHARED_WITHOUT_OWNER else domain


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
