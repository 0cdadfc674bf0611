import gzip
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ingest.fetch import client
from ingest.fetch.client import Client, FetchError, is_public

BODY = "The council voted on Tuesday to rebuild the old bridge, after a year of argument about its cost. " * 4
PAGES = {
    "/robots.txt": "User-agent: *\nDisallow: /closed",
    "/": '<html><head><title>Daily</title></head><body><a href="/about">About</a>'
    '<a href="https://www.partner.example/">Partner</a><a href="https://twitter.com/daily">Follow</a></body></html>',
    "/about": f"<html><body><article><p>We are a local paper. {BODY}</p></article></body></html>",
    "/story": '<html><head><title>Bridge to be rebuilt</title></head><body><nav><a href="https://shop.example/">Shop</a>'
    f'</nav><article><p>{BODY} It was <a href="https://news.wire.example/a">first reported</a> on Monday.</p>'
    f"<p>Work starts in May. {BODY}</p></article></body></html>",
}
REDIRECTS = {"/moved": "/story", "/loop": "/loop", "/to-closed": "/closed", "/to-mail": "mailto:a@daily.example"}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        self.send_response(302 if self.path in REDIRECTS else 404 if self.path == "/gone" else 200)
        self.send_header("Content-Type", "application/pdf" if self.path == "/paper" else "text/html")
        self.send_header("Location", REDIRECTS.get(self.path, ""))
        if self.path == "/packed":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        with suppress(OSError):
            while self.path == "/drip":
                self.wfile.write(b" ")
                time.sleep(0.02)
            content = PAGES.get(self.path, "").encode()
            self.wfile.write(gzip.compress(b" " * (client.PAGE_BYTES + 9)) if self.path == "/packed" else content)

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(client, "PAUSE_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_pages_give_titles_text_and_citations_once(site, load, rows):
    posts = f"id,user,urls\n1,u,{site.url}/moved\n"
    load("posts.csv", posts, fetch=True, fetch_private=True)
    [(title, text)] = rows("articles", "title text")
    assert title == "Bridge to be rebuilt"
    assert "It was first reported on Monday" in text
    assert "Shop" not in text
    assert "We are a local paper" in dict(rows("sources", "id description"))["127.0.0.1"]
    assert rows("citations", "target") == ["partner.example", "wire.example"]
    site.seen.clear()
    load("posts.csv", posts, fetch=True, fetch_private=True)
    assert site.seen == []


def test_a_given_title_is_kept(site, load, rows):
    load("articles.csv", f"id,url,title\na,{site.url}/story,Mine\n", fetch=True, fetch_private=True)
    [(title, text)] = rows("articles", "title text")
    assert (title, text[:11]) == ("Mine", "The council")


def test_nothing_is_requested_unasked_or_from_a_private_address(site, load):
    load("posts.csv", f"id,urls\n1,{site.url}/story\n")
    report = load("posts.csv", f"id,urls\n1,{site.url}/story\n", fetch=True)
    assert "not public" in report.warnings[0]
    assert site.seen == []


def test_a_name_is_judged_by_the_address_that_it_resolves_to(site, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(socket.AF_INET, 0, 0, "", site.server_address)])
    with pytest.raises(FetchError, match="not public"):
        Client().page(f"http://daily.example:{site.server_port}/story")
    assert site.seen == []


@pytest.mark.parametrize(
    ("path", "failure"),
    [
        ("/closed", "closed to robots"),
        ("/to-closed", "closed to robots"),
        ("/loop", "redirected too often"),
        ("/to-mail", "away from the web"),
        ("/gone", "status 404"),
        ("/paper", "not web pages"),
        ("/packed", "larger than 5 MB"),
        ("/drip", "took more than"),
    ],
)
def test_what_is_not_fetched_says_why(site, monkeypatch, path, failure):
    fetcher = Client(private=True)
    if path == "/drip":
        # Only the page is to run out of time, so robots.txt is fetched first.
        with pytest.raises(FetchError, match="status 404"):
            fetcher.page(site.url + "/gone")
        monkeypatch.setattr(client, "PAGE_SECONDS", 0.5)
    with pytest.raises(FetchError, match=failure):
        fetcher.page(site.url + path)
    assert "/closed" not in site.seen


def test_the_address_rule():
    private = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
        :: ::1 fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::7f00:1 2002:a00:1::"""
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"]))
