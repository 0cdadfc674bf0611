from ingest.load import load_files


def test_the_toolkits_csv(load, rows):
    load(
        "messages.csv",
        "message_id,user_id,username,repost_id,reply_id,message,timestamp,urls\n"
        "1,7,ann,,,Hello,2000,https://a.example/1 https://b.example/2\n2,8,bob,1,,RT Hello,2030,\n"
        "3,7,anna,,9,Hm,2060,\n",
    )
    assert rows("posts", "id kind") == [("1", "original"), ("2", "repost"), ("3", "reply"), ("9", None)]
    assert rows("users", "id handle") == [("7", "anna"), ("8", "bob")]
    assert rows("engagements", "user delay") == [("7", 0), ("7", 0), ("8", 30), ("8", 30)]


def test_coortweets_rows_of_one_post_are_gathered(load, rows):
    report = load(
        "shares.csv", "account_id,post_id,url_id,hashtag_id,timestamp\na,1,5,NA,9\nb,2,,5,9\na,1,,5,9\nb,,5,,9\n"
    )
    assert rows("posts", "user objects") == [("a", ["hashtag:5", "url:5"]), ("b", ["hashtag:5"])]
    assert [row["line"] for row in report.rejected_rows()] == [5]


def test_coortweets_published_table(store, real_data):
    [tally] = load_files(store, [real_data / "coortweet" / "russian_coord_tweets.csv.xz"]).rows()
    assert (tally["read"], tally["loaded"], store.counts()["users"]) == (35_125, 35_085, 9509)
