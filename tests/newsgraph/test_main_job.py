"""The whole job through the command line, as a user meets it."""

import json

import pyarrow as pa

from ingest.sample.week import SampleWeek, write_sample


def test_the_demo_goes_from_files_to_scores_that_cypher_reads(cli, db, tmp_path, small_demo):
    def rows(*arguments):
        code, out, _ = cli(*arguments, "--json", "--db", db)
        assert code == 0
        return json.loads(out)

    code, out, _ = cli("demo", "--db", db)
    assert code == 0
    assert all(words in out for words in ("synthetic", "Top stories", "Top sources", "Accounts to review", "Try next"))

    articles = rows("articles")
    stored = rows("cypher", "MATCH (a:Article) RETURN a.id AS id, a.fake_probability AS p, size(a.embedding) AS width")
    assert {row["id"]: row["p"] for row in stored} == {row["id"]: row["fake_probability"] for row in articles}
    assert all(row["width"] for row in stored)
    rings = SampleWeek(small_demo, 0).rings
    assert {frozenset(row["members"]) for row in rows("clusters")} == set(map(frozenset, rings))

    before = rows("stats")
    assert cli("report", "--output", tmp_path / "report.html", "--db", db)[0] == 0
    assert articles[0]["title"] in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert rows("stats") == before


def test_the_demo_keeps_out_of_real_data(cli, store):
    store.upsert("users", pa.table({"id": ["real"]}))
    code, _, err = cli("demo", "--db", store.location)
    assert (code, "holds other data" in err, store.counts()["users"]) == (1, True, 1)


def test_without_labels_analyze_gives_what_needs_none_and_says_what_they_would_add(cli, tmp_path):
    posts = write_sample(tmp_path / "week", stories=30) / "posts.csv"
    code, out, err = cli("analyze", posts, "--json", "--db", tmp_path / "db")
    rows = json.loads(out)
    assert (code, "Labels would add" in err) == (0, True)
    assert {"loaded", "articles", "cascades", "communities", "sources", "accounts"} <= {row["section"] for row in rows}
    assert {row["fake_probability"] for row in rows if row["section"] == "articles"} == {None}
