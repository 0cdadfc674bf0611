import os
import shutil
from contextlib import contextmanager
from threading import Thread

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import requests
import uvicorn

from analytics.views import live
from graphdb.runs import Run
from ingest.sample.week import write_sample
from newsgraph import Workspace
from newsgraph.explorer.app import create_app, listen

TOKEN = "test-token"
HOSTILE = """<img src=x onerror="window.hacked=1"></script><script>window.hacked=1</script>{{7*7}}'"""


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def analysed_folder(tmp_path_factory):
    """A sample week with rings, and a story whose every text is markup. Scores are random, so no model is needed."""
    folder = tmp_path_factory.mktemp("explorer")
    files = write_sample(folder / "week", stories=30)
    extra = {
        "articles": [{"id": HOSTILE, "title": HOSTILE, "text": HOSTILE * 2, "source": "harbourgazette.example"}],
        "users": [{"id": f"{HOSTILE}user", "handle": HOSTILE, "description": HOSTILE}],
        "posts": [
            {"id": "h1", "user": f"{HOSTILE}user", "text": HOSTILE, "article": HOSTILE, "created_at": "2026-03-03"},
            {"id": "h2", "user": f"{HOSTILE}user", "text": "javascript:alert(1)", "reply_to": "h1"},
        ],
    }
    for name, rows in extra.items():
        pd.DataFrame(rows).to_parquet(files / f"{name}.parquet")
    with Workspace(folder / "db") as workspace:
        workspace.ingest(files)
        workspace.store.upsert("articles", pa.table({"id": [HOSTILE], "url": ["javascript:alert(1)"]}))
        workspace.clusters()
        workspace.cascades()
        random, results = np.random.default_rng(0), {}
        for name, score in {"articles": "fake_probability", "sources": "factuality_score", "users": "risk"}.items():
            ids = workspace.store.read(name, ["id"]).sort_by("id")["id"]
            vectors = random.normal(size=(len(ids), 4)).tolist()
            results[name] = pa.table({"id": ids, score: random.random(len(ids)), "embedding": vectors})
        results["articles"] = results["articles"].append_column("verdict", [["likely fake"] * len(results["articles"])])
        attended = {"article": HOSTILE, "place": 1, "user": f"{HOSTILE}user", "post_id": "h1", "weight": 1.0}
        results["attention"] = pa.Table.from_pylist([attended])
        workspace.store.write_results(Run("score", "fake", "chance", 0), results)
    return folder / "db"


@pytest.fixture
def analysed(analysed_folder, tmp_path):
    with Workspace(shutil.copytree(analysed_folder, tmp_path / "copy")) as workspace:
        yield workspace


class Client(requests.Session):
    def __init__(self, base):
        super().__init__()
        self.base, self.trust_env = base, False
        self.headers["Authorization"] = f"Bearer {TOKEN}"
        self.sign_in = f"{base}/?token={TOKEN}"

    def request(self, method, url, **options):
        return super().request(method, self.base + url, timeout=120, **options)


@pytest.fixture
def serving(monkeypatch):
    """Serve a workspace on a real socket, and give a client that holds the token."""
    monkeypatch.setattr(live, "POLL_SECONDS", 0.2)

    @contextmanager
    def serve(workspace):
        with listen(0) as listener, workspace.following():
            server = uvicorn.Server(uvicorn.Config(create_app(workspace, TOKEN), log_level="warning", ws="none"))
            client = Client(f"http://127.0.0.1:{listener.getsockname()[1]}")
            (thread := Thread(target=server.run, args=[[listener]])).start()
            try:
                yield client
            finally:
                client.close()
                server.should_exit = True
                thread.join()

    return serve


@pytest.fixture
def client(analysed, serving):
    with serving(analysed) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (path := os.environ.get("NEWSGRAPH_CHROMIUM") or shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("install chromium, or set NEWSGRAPH_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """A tab in which any console error or script failure fails the test."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    yield page
    page.close()
    assert faults == []
