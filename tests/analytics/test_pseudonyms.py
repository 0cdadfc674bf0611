from analytics.export.pseudonyms import pseudonymise
from analytics.export.selection import select
from tests.analytics.posting import load, post


def test_an_outlets_address_stays_and_that_of_an_accounts_post_goes(store):
    urls = ["https://daily.example/a", "https://toots.example/@ann/1234", "https://toots.example/users/bo/statuses/5"]
    load(store, posts=[post("p", "cy", urls=urls)], articles=[{"id": "claim", "title": "Ann is ill", "source": "s"}])
    articles = pseudonymise(select(store))["articles"]
    assert len(articles) == 4
    assert articles["url"].drop_null().to_pylist() == urls[:1]
    assert not len(articles["title"].drop_null())
