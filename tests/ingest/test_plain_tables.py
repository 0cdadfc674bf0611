import json
from datetime import UTC, datetime

import pandas as pd
import pytest

from graphdb.errors import InputError
from ingest import writer
from ingest.load import load_files
from ingest.sample.week import write_sample

NOON = datetime(2024, 1, 31, 12, tzinfo=UTC)

EVERY_TABLE = {
    "sources.csv": "id,name,factuality\ns1,Daily,High\ns2,Weekly,\n",
    "articles.csv": "id,title,source,published_at,label\na1,One,s1,2024-01-31T12:00:00Z,fake\na2,Two,s3,,\n",
    "users.csv": "id,handle,followers,verified\nu1,ann,12,yes\n",
    "posts.csv": "id,user,created_at,text,article,stance\np1,u1,2024-01-31T12:01:00Z,No,a1,deny\n",
    "engagements.csv": "user,article,stance,delay\nu2,a1,share,5\nu2,a1,share,9\nu2,a1,share,9.0\n",
    "reports.csv": "article,text,user\na1,Made up,u3\n",
    "follows.csv": "user,target\nu1,u2\nu1,s1\n",
    "citations.csv": "source,target,weight\ns1,s2,2\n",
    "audiences.csv": "source,target\ns2,s1\n",
    "splits.csv": "scheme,fold,item,part\nmine,0,a1,dev\n",
    "features.csv": 'node,channel,vector\ns1,traffic,"[1, 0.5]"\n',
    "source_items.csv": "source,channel,text,numbers\ns1,videos,Hello,3 4\n",
    "pairs.csv": "id,headline,body,stance\n1,Head,Body,agree\n",
}


def outcome(report):
    return {(row["table"], row["loaded"], row["duplicate"], row["rejected"]) for row in report.rows()}


def test_every_table_loads_and_loading_again_changes_nothing(any_store, write_all, rows):
    folder = write_all(EVERY_TABLE)
    assert ("engagements", 2, 1, 0) in outcome(load_files(any_store, [folder]))

    assert rows("sources", "id factuality", any_store) == [("s1", "high"), ("s2", None), ("s3", None)]
    assert rows("users", "id", any_store) == ["u1", "u2", "u3"]
    assert rows("engagements", "user stance delay origin", any_store) == [
        ("u1", "deny", 60, "derived"),
        ("u2", "share", 5, "given"),
        ("u2", "share", 9, "given"),
    ]
    assert rows("posts", "kind", any_store) == ["original", "report"]
    assert rows("follows", "target", any_store) + rows("source_follows", "target", any_store) == ["u2", "s1"]
    assert rows("splits", "item part", any_store) == [("a1", "validation")]
    assert rows("features", "vector", any_store) + rows("source_items", "numbers", any_store) == [[1, 0.5], [3, 4]]

    version = any_store.state().version
    assert not any(row["loaded"] for row in load_files(any_store, [folder]).rows())
    assert any_store.state().version == version


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl", "json"])
def test_every_container_gives_the_same_rows(store, rows, tmp_path, suffix):
    users = pd.DataFrame(
        {
            "id": ["007", "1800000000000000001"],
            "description": ['Says "hi",\ttwice\nover', None],
            "created_at": [NOON.replace(tzinfo=None), None],
            "followers": [12, None],
            "verified": [True, False],
        }
    )
    path = tmp_path / f"export.{suffix}"
    if suffix in ("json", "jsonl"):
        users.to_json(path, orient="records", lines=suffix == "jsonl", date_format="iso")
    elif suffix in ("csv", "tsv"):
        users.to_csv(path, sep="," if suffix == "csv" else "\t")
    else:
        (users.to_excel if suffix == "xlsx" else users.to_parquet)(path)
    load_files(store, [path])
    assert rows("users", "id description created_at followers verified") == [
        ("007", 'Says "hi",\ttwice\nover', NOON, 12, True),
        ("1800000000000000001", None, None, None, False),
    ]


def test_each_sheet_of_a_workbook_is_a_table(store, rows, tmp_path):
    with pd.ExcelWriter(tmp_path / "study.xlsx") as book:
        pd.DataFrame({"id": [7, 1.8e18]}).to_excel(book, sheet_name="Users", index=False, startrow=2)
        pd.DataFrame({"source": ["a"], "target": ["b"]}).to_excel(book, sheet_name="Citations", index=False)
    [rejected] = load_files(store, [tmp_path / "study.xlsx"]).rejected_rows()
    assert (rejected["line"], rows("users", "id"), rows("citations", "target")) == (5, ["7"], ["b"])


def test_rejections_name_the_line_and_the_reason(load, rows):
    report = load(
        "posts.csv",
        'id,text,stance,created_at\n1,"two\nlines",deny,\n\n,no id,,\n2,x,maybe,\n'
        "3,x,,someday\n1.8E+18,x,,\n4,x,,,extra\n5,x,,\n",
    )
    reasons = {row["line"]: row["reason"] for row in report.rejected_rows()}
    expected = {5: "no id", 6: "one of support, deny", 7: "not a date", 8: "into a float", 9: "has 5 cells"}
    assert reasons.keys() == expected.keys()
    assert all(words in reasons[line] for line, words in expected.items())
    assert (outcome(report), rows("posts", "id")) == ({("posts", 2, 0, 5)}, ["1", "5"])


def test_an_empty_cell_overwrites_nothing_and_conflicts_are_counted(load, rows):
    load("articles.csv", "id,title,label\na,Old,fake\nb,Kept,real\n")
    [tally] = load("articles.csv", "id,title,label\na,New,\nb,,\n").rows()
    assert rows("articles", "title label") == [("Kept", "real"), ("New", "fake")]
    assert (tally["loaded"], tally["duplicate"], tally["conflicts"]) == (1, 1, 1)


def test_a_table_of_stances_leaves_the_kind_of_its_posts_alone(load, rows):
    load("posts.csv", "id,user,reply_to\n2,u,1\n")
    load("posts.csv", "id,text,stance\n2,No,deny\n")
    assert rows("posts", "id kind stance") == [("1", None, None), ("2", "reply", "deny")]


def test_a_followed_outlet_may_be_loaded_after_its_followers(load, rows):
    load("follows.csv", "user,target\nu,daily\nu,v\n")
    load("sources.csv", "id\ndaily\n")
    assert (rows("users", "id"), rows("source_follows", "user target")) == (["u", "v"], [("u", "daily")])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("ties.csv", "source,target\na,b\n", "could be citations or audiences"),
        ("posts.csv", "tweet,text\n1,x\n", "has no column 'id'"),
        ("prices.csv", "fruit,price\napple,1\n", "no known format"),
        ("users.csv", "", "is empty"),
        ("users.csv", "id,handle\n", "has no rows"),
        ("users.csv", "id,followers\nu,many\n", "no usable row: line 2 has followers 'many'"),
    ],
)
def test_an_unusable_file_fails_the_whole_load(load, store, write, rows, name, text, message):
    load("sources.csv", "id\nbefore\n")
    with pytest.raises(InputError, match=message):
        load_files(store, [write("more/sources.csv", "id\nafter\n"), write(name, text)])
    assert rows("sources", "id") == ["before"]


def test_an_unusable_file_leaves_no_trace_on_either_store(any_store, write, write_all):
    load_files(any_store, [write("before/users.csv", "id\nu\n")])
    with pytest.raises(InputError, match="no usable row"):
        load_files(any_store, [write_all({"sources.csv": "id\ns\n", "users.csv": "id,followers\nv,many\n"})])
    assert (any_store.counts()["sources"], any_store.state().unfinished) == (0, [])


def test_small_flushes_give_the_same_graph(store, rows, tmp_path, monkeypatch):
    folder = write_sample(tmp_path / "week", stories=12)
    monkeypatch.setattr(writer, "FLUSH_BYTES", 1)
    report = load_files(store, [folder])
    assert not report.rejections
    assert not report.warnings
    version = store.state().version
    monkeypatch.undo()
    load_files(store, [folder])
    assert store.state().version == version


def test_the_command_and_the_method_account_alike(cli, workspace, write, tmp_path):
    path = write("users.csv", "id,followers\nu,1\nu,1\nv,many\n")
    code, out, err = cli("ingest", path, "--db", tmp_path / "other", "--json")
    frame = workspace.ingest(path)
    counts = {"read": 3, "loaded": 1, "duplicate": 1, "rejected": 1}
    assert code == 0
    assert counts.items() <= json.loads(out)[0].items()
    assert counts.items() <= frame.iloc[0].to_dict().items()
    assert "users.csv, line 4" in err
    assert frame.attrs["rejected"][0]["line"] == 4
