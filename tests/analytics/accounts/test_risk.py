import json
from random import Random

import pyarrow as pa
import pytest

from analytics.accounts.listing import rank_accounts
from analytics.detection.explanation import explain
from analytics.detection.scoring import score
from analytics.evaluation.harness import evaluate
from graphdb.errors import NotFoundError
from graphdb.locate import open_store
from graphdb.runs import Run, active_run, list_runs
from tests.analytics.posting import load, post, ring

FAKE = [f"https://fake.example/{n}" for n in range(4)]
REAL = [f"https://real.example/{n}" for n in range(4)]
TABLOID = [f"https://tabloid.example/{n}" for n in range(4)]
CHECK = "https://checker.example/no-it-did-not"
ARTICLES = [{"id": url, "url": url, "label": label} for urls, label in ((FAKE, "fake"), (REAL, "real")) for url in urls]


def sharing(user, urls, stance="share", **fields):
    return [
        post(f"{user}-{stance}-{url}", user, Random(user + url).randrange(10**6), urls=[url], stance=stance) | fields
        for url in urls
    ]


def answering(user, parents, link, stance):
    return [
        post(
            f"{user}-{row['id']}",
            user,
            2e6 + Random(user + row["id"]).randrange(10**6),
            stance=stance,
            **{link: row["id"]},
        )
        for row in parents
    ]


@pytest.fixture(scope="module")
def conduct(tmp_path_factory):
    store = open_store(tmp_path_factory.mktemp("conduct"))
    denials, loud = sharing("denier", FAKE, "deny"), sharing("loud", FAKE)
    posts = [
        *sharing("spreader", FAKE, text="They hid this"),
        *sharing("once", FAKE[:1]),
        *sharing("mixed", FAKE + REAL),
        *sharing("honest", REAL),
        *sharing("tabloid_reader", TABLOID),
        *denials,
        *sharing("asker", FAKE, "query"),
        *sharing("commenter", FAKE, "comment"),
        *sharing("retracter", FAKE),
        *sharing("retracter", FAKE, "deny"),
        *(row | {"urls": [*row["urls"], CHECK]} for row in sharing("checker", FAKE)),
        *answering("passes_on_denials", denials, "repost_of", "share"),
        *answering("quotes_denials", denials, "quote_of", "share"),
        *answering("argues_back", denials, "reply_to", "support"),
        *loud,
        *(row for n in range(9) for row in answering(f"fan{n}", loud[:1], "repost_of", None)),
        *sharing("AutoModerator", FAKE),
        *ring(["ring1", "ring2", "ring3"], lambda burst, _: {"repost_of": f"target{burst}"}),
        *(post(f"tick{n}", "clock", 600 * n, text="The time has come to buy our coin") for n in range(300)),
    ]
    sources = [{"id": "tabloid.example", "factuality": "low"}]
    ratings = [{"article": FAKE[0], "rater": "checker", "value": "fake", "url": CHECK}]
    unread = [{"user": "unread", "article": url} for url in FAKE]
    load(store, articles=ARTICLES, sources=sources, ratings=ratings, posts=posts, engagements=unread)
    return store, {row["id"]: row for row in rank_accounts(store).to_pylist()}


@pytest.mark.parametrize(
    "account",
    ["honest", "denier", "asker", "commenter", "unread", "retracter", "checker", "passes_on_denials", "quotes_denials"],
)
def test_disputing_debunking_and_unknown_stances_are_not_spreading(conduct, account):
    assert (conduct[1][account]["risk"], conduct[1][account]["reasons"]) == (0, [])
    assert not len(explain(conduct[0], account).tables["stories_spread"])


def test_explain_agrees_with_the_risk_on_a_post_that_both_quotes_and_replies(store):
    denials, shares = sharing("denier", FAKE[:1], "deny"), sharing("spreader", FAKE[:1])
    both = post("both", "quoter", 2e6, stance="share", quote_of=denials[0]["id"], reply_to=shares[0]["id"])
    load(store, articles=ARTICLES, posts=[*denials, *shares, both])
    evidence = explain(store, "quoter")
    assert (evidence.summary["risk"], len(evidence.tables["stories_spread"])) == (0, 0)


@pytest.mark.parametrize("limit", [1, 4, 25, 1_000])
def test_a_limit_gives_the_top_of_the_whole_ranking(conduct, limit):
    store, ranked = conduct
    assert rank_accounts(store, limit=limit).to_pylist() == list(ranked.values())[:limit]


def test_posts_without_a_stance_are_read_first(store):
    debunking = sharing("debunker", FAKE, None, text="This is fake news, a hoax. It has been debunked.")
    load(store, articles=ARTICLES, posts=[*sharing("linker", FAKE, None), *debunking])
    assert [(row["id"], row["risk"] > 0) for row in rank_accounts(store).to_pylist()] == [
        ("linker", True),
        ("debunker", False),
    ]


def test_risk_grows_with_the_record_and_is_shrunk_for_small_counts(conduct):
    risks = [conduct[1][name]["risk"] for name in ("loud", "spreader", "mixed", "once", "honest")]
    assert risks == sorted(set(risks), reverse=True)
    assert conduct[1]["argues_back"]["risk"] == pytest.approx(0.7 * 4 / 9, abs=1e-6)


@pytest.mark.parametrize(
    ("account", "reason"),
    [
        ("mixed", "spread 4 false or likely false stories (of 8 that it spread)"),
        ("loud", "9 accounts reposted"),
        ("tabloid_reader", "4 stories from sources of low factuality"),
        ("ring1", "in step with 2 other accounts 8 times"),
        *(("clock", sign) for sign in ("every 600 s", "around the clock on 2 days", "one text 300 times")),
    ],
)
def test_reasons_are_plain(conduct, account, reason):
    assert conduct[1][account]["risk"] > 0
    assert reason in "; ".join(conduct[1][account]["reasons"])


def test_a_platform_bot_is_set_aside(conduct):
    assert conduct[1]["AutoModerator"]["risk"] == 0


def test_explain_lists_the_posts_and_calls_it_a_lead(conduct, cli):
    code, out, _ = cli("explain", "spreader", "--json", "--db", conduct[0].location)
    evidence = json.loads(out)
    assert code == 0
    assert {(row["article"], row["text"]) for row in evidence["tables"]["stories_spread"]} == {
        (url, "They hid this") for url in FAKE
    }
    assert "lead for review" in evidence["summary"]["note"]
    assert len(explain(conduct[0], "ring2").tables["synchronised_posts"]) == 8
    assert len(explain(conduct[0], "denier").tables["stories_disputed"]) == 4


def test_risks_are_computed_again_only_after_their_inputs_change(any_store):
    load(any_store, posts=sharing("ann", FAKE))
    assert rank_accounts(any_store)["risk"].to_pylist() == [0]
    runs = len(list_runs(any_store))
    rank_accounts(any_store)
    assert len(list_runs(any_store)) == runs

    scores = pa.table({"id": FAKE, "fake_probability": [0.9] * 4, "verdict": ["likely fake"] * 4})
    any_store.write_results(Run("score", "fake", "other", any_store.state().data_version), {"articles": scores})
    assert rank_accounts(any_store)["risk"].to_pylist() == [pytest.approx(0.7 * 3.6 / 9)]
    load(any_store, articles=[{"id": url, "label": "real"} for url in FAKE])
    assert rank_accounts(any_store)["risk"].to_pylist() == [0]


def labelled_accounts(store, malicious):
    """Sixty accounts that act alike, of which the first forty have labels."""
    users = [
        {"id": f"u{n:02}", "label": ("malicious" if malicious(n) else "benign") if n < 40 else None} for n in range(60)
    ]
    load(store, users=users, posts=[post(f"p{n}", user["id"], n, text="hello") for n, user in enumerate(users)])
    return [user["id"] for user in users]


def flagged(store):
    return {int(row["id"][1:]) for row in rank_accounts(store).to_pylist() if row["risk"] > 0.5}


def test_with_labels_a_model_takes_over_and_is_measured(store):
    ids = labelled_accounts(store, lambda n: n % 3 == 0)
    load(store, users=[{"id": id, "followers": 900 + n if n % 3 else n} for n, id in enumerate(ids) if n][1:])
    version = store.state().version
    table = evaluate(store, task="account").table()
    auc = dict(zip(table["model"].to_pylist(), table["auc"].to_pylist(), strict=True))
    assert auc["signals"] > 0.95
    assert auc["activity"] == auc["rules"] == auc["majority"] == pytest.approx(0.5, abs=0.1)
    assert store.state().version == version

    assert {n for n in flagged(store) if n >= 40} == set(range(42, 60, 3))
    assert active_run(store, "account", "score").model == "signals"
    assert score(store, task="account", ids=["u42"])["reasons"].to_pylist() == [
        ["resembles the accounts that reviewers labelled malicious"]
    ]
    with pytest.raises(NotFoundError):
        score(store, task="account", ids=["nobody"])


def test_the_model_uses_embeddings_and_follows_the_model_that_wrote_them(store):
    ids = labelled_accounts(store, lambda n: n % 3 == 0)
    assert flagged(store) == set()
    for model, sign, width in (("first", 1, 2), ("second", -1, 3)):
        vectors = [
            [sign * (1.0 if n % 3 else -1.0), *(Random(n + k).random() for k in range(width))] for n in range(60)
        ]
        run = Run("score", "fake", "fang", store.state().data_version, {"whole": True}, model_run=model)
        store.write_results(run, {"users": pa.table({"id": ids, "embedding": vectors})})
        assert flagged(store) == set(range(0, 60, 3))
