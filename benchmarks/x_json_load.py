"""Load a file of X's API v1.1, beside coordination-network-toolkit's `preprocess`.

    python -m benchmarks.x_json_load --toolkit VENV [FILE] [--size 200000] [--repeats 3]

VENV is a throwaway environment that holds `coordination-network-toolkit==1.5.2`. Without FILE, one is generated with
every field that the API sent: six in ten posts are reposts, two are replies, and a third of the originals have a link.
"""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

from benchmarks.common import NEWSGRAPH, TOOLKIT, measure, print_comparison

_WORDS = "the council river bridge closed after storm report says officials deny video shows crowd today".split()  # noqa: SIM905
_USER_FLAGS = """protected verified geo_enabled contributors_enabled is_translator is_translation_enabled following
    profile_background_tile profile_use_background_image has_extended_profile default_profile default_profile_image
    follow_request_sent notifications""".split()  # noqa: SIM905
_START = 1_600_000_000
_FIRST_ID_MILLISECOND = 1_288_834_974_657
"""X's ids hold the milliseconds since this time in their upper bits."""


def _date(seconds: int) -> str:
    return time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(seconds))


def _user(id: int) -> dict:
    names = {
        "id": id,
        "id_str": str(id),
        "name": f"Reader {id}",
        "screen_name": f"reader{id}",
        "location": "Springfield",
    }
    profile = {"description": " ".join(_WORDS[id % 7 :]), "created_at": _date(_START - id % 10**8), "url": None}
    counts = {f"{name}_count": id % 5000 for name in ("followers", "friends", "listed", "favourites", "statuses")}
    parts = ("background", "link", "sidebar_border", "sidebar_fill", "text")
    pictures = ("background_image_url", "background_image_url_https", "image_url", "image_url_https", "banner_url")
    looks = {f"profile_{part}_color": "C0DEED" for part in parts}
    looks |= {f"profile_{name}": f"https://pbs.twimg.com/profile_images/{id}/picture_normal.jpg" for name in pictures}
    rest = {"entities": {"description": {"urls": []}}, "utc_offset": None, "time_zone": None, "lang": None}
    return names | profile | counts | looks | rest | dict.fromkeys(_USER_FLAGS, False)


def _tweet(number: int, accounts: int, draw: random.Random) -> dict:
    seconds = _START + number
    id = (seconds * 1000 - _FIRST_ID_MILLISECOND) << 22
    empty = [f"in_reply_to_{name}" for name in ("status_id", "status_id_str", "user_id", "user_id_str", "screen_name")]
    return dict.fromkeys([*empty, "geo", "coordinates", "place", "contributors"]) | {
        "created_at": _date(seconds),
        "id": id,
        "id_str": str(id),
        "full_text": " ".join(draw.choices(_WORDS, k=20)),
        "entities": {"hashtags": [], "symbols": [], "user_mentions": [], "urls": []},
        "source": '<a href="https://mobile.twitter.com" rel="nofollow">Twitter Web App</a>',
        "user": _user(10**9 + int(accounts * draw.random() ** 2)),
        "truncated": False,
        "display_text_range": [0, 120],
        "is_quote_status": False,
        "lang": "en",
        "retweet_count": 3,
        "favorite_count": 5,
        "favorited": False,
        "retweeted": False,
    }


def generate(path: Path, size: int) -> None:
    draw, originals = random.Random(0), []
    with path.open("w") as file:
        for number in range(size):
            tweet, kind = _tweet(number, size // 4, draw), draw.random()
            parent = originals[-1 - int(min(len(originals), 2000) * draw.random() ** 3)] if originals else None
            if parent and kind < 0.6:
                tweet |= {"retweeted_status": parent, "entities": parent["entities"]}
            elif parent and kind < 0.8:
                tweet |= {"in_reply_to_status_id": parent["id"], "in_reply_to_status_id_str": parent["id_str"]}
            else:
                if draw.random() < 1 / 3:
                    url = f"https://outlet{draw.randrange(300)}.example/story/{draw.randrange(size // 20 + 1)}"
                    tweet["entities"]["urls"] = [{"url": "https://t.co/abc", "expanded_url": url, "indices": [0, 23]}]
                originals = [*originals[-2000:], tweet]
            file.write(json.dumps(tweet) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--toolkit", type=Path, required=True)
    parser.add_argument("--size", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file, peer = arguments.file or Path(folder, "posts.jsonl"), arguments.toolkit / "bin" / "compute_networks"
        if not arguments.file:
            generate(file, arguments.size)
        for repeat in range(arguments.repeats):
            ours = measure([*NEWSGRAPH, "ingest", file, "--db", Path(folder, f"ours{repeat}")])
            theirs = measure([peer, Path(folder, f"peer{repeat}.db"), "preprocess", "--format", "twitter_json", file])
            print(f"newsgraph {ours}; toolkit {theirs}")
            print_comparison("Load X's JSON", TOOLKIT, ours.cpu_seconds, theirs.cpu_seconds)


if __name__ == "__main__":
    main()
