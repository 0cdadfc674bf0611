"""Generates the sample as plain tables."""

import re
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

import pyarrow as pa
import pyarrow.csv

from ingest.sample import phrases

Row = dict[str, Any]

START = datetime(2026, 3, 2, 6, tzinfo=UTC)
RINGS, RING_SIZE, RING_STORIES = 3, 8, 9
TELLTALE_SOURCE = phrases.OUTLETS[0].domain
"""A graph that has this source holds the sample."""

_FAKE_SHARE = {"high": 0.05, "mixed": 0.35, "low": 0.8}
_LABELLED_SHARE = 0.7
_TEMPERS = {"reader": 0.72, "believer": 0.18, "sceptic": 0.10}
# How strongly each temper is drawn to a story, by whether the story is fake.
_DRAW = {True: {"reader": 0.6, "believer": 3, "sceptic": 1.2}, False: {"reader": 1.2, "believer": 0.5, "sceptic": 1}}
# The weight of each of `phrases.REMARKS` in a reply, by temper and whether the story is fake.
_REMARK_WEIGHTS = {
    ("reader", False): (4, 1, 0.1, 1, 5),
    ("reader", True): (1, 2, 2, 3, 3),
    ("believer", False): (2, 2, 1, 1, 3),
    ("believer", True): (3, 6, 0.1, 0.5, 1),
    ("sceptic", False): (3, 0.2, 0.2, 2, 4),
    ("sceptic", True): (0.1, 0.1, 7, 3, 1),
}


def write_sample(folder: Path, *, stories: int = 150, seed: int = 0) -> Path:
    """Write a synthetic week into `folder` as CSV files, and return the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in SampleWeek(stories, seed).tables().items():
        columns = dict.fromkeys(column for row in rows for column in row)
        table = pa.table({column: [row.get(column) for row in rows] for column in columns})
        pyarrow.csv.write_csv(table, folder / f"{name}.csv")
    return folder


class SampleWeek:
    """Outlets publish stories, accounts pass them on and argue, and a few rings push fake ones in step."""

    def __init__(self, stories: int, seed: int) -> None:
        self._random = Random(seed)
        self._tempers: dict[str, str] = {}
        self.users = [self._user(number) for number in range(stories * 10)]
        self._crowd = [user["id"] for user in self.users]
        activity = [min(self._random.paretovariate(1.6), 15) for _ in self._crowd]
        self._crowd_weights = {
            fake: list(accumulate(a * draw[self._tempers[u]] for u, a in zip(self._crowd, activity, strict=True)))
            for fake, draw in _DRAW.items()
        }
        self.articles: list[Row] = []
        self.posts: list[Row] = []
        self._headlines: set[str] = set()
        self._fake_openings: list[Row] = []
        for _ in range(stories):
            self._publish()
        self.rings = [self._plant_ring() for _ in range(RINGS)]

    def tables(self) -> dict[str, list[Row]]:
        return {
            "sources": [self._source(index, outlet) for index, outlet in enumerate(phrases.OUTLETS)],
            "articles": self.articles,
            "users": self.users,
            "posts": sorted(self.posts, key=lambda post: post["created_at"]),
            "citations": self._citations(),
        }

    def _source(self, index: int, outlet: phrases.Outlet) -> Row:
        rating = {"factuality": outlet.factuality, "bias": outlet.bias} if index % 5 != 4 else {}
        return {"id": outlet.domain, "name": outlet.name, "description": outlet.description} | rating

    def _citations(self) -> list[Row]:
        return [
            {"source": source.domain, "target": target.domain, "weight": self._random.randint(1, 9)}
            for source in phrases.OUTLETS
            for target in phrases.OUTLETS
            if source != target and self._random.random() < (0.3 if source.factuality == target.factuality else 0.04)
        ]

    def _user(self, number: int, temper: str | None = None) -> Row:
        random = self._random
        new_account = temper is not None
        temper = temper or random.choices(list(_TEMPERS), list(_TEMPERS.values()))[0]
        name = f"{random.choice(phrases.HANDLE_STARTS.split())}_{random.choice(phrases.HANDLE_ENDS.split())}{number}"
        self._tempers[name] = temper
        followers = int(random.lognormvariate(3 if new_account else 5.3, 1.3))
        return {
            "id": name,
            "handle": name,
            "description": random.choice(phrases.PROFILES[temper]),
            "created_at": START - timedelta(days=random.randint(3, 40) if new_account else random.randint(30, 4000)),
            "followers": followers,
            "verified": followers > 3000,
        }

    def _publish(self) -> None:
        random = self._random
        outlet, event = random.choice(phrases.OUTLETS), random.choice(phrases.EVENTS)
        fake, town = random.random() < _FAKE_SHARE[outlet.factuality], random.choice(phrases.TOWNS.split(", "))
        template = random.choice(event.fake if fake else event.real)
        title = template.format(town=town, n=random.randint(20, 400), few=random.randint(2, 9))
        slug = re.sub(r"\W+", "-", title.lower())
        url = f"https://{outlet.domain}/{slug}" + (f"-{len(self.articles)}" if title in self._headlines else "")
        self._headlines.add(title)
        day = phrases.EVENTS.index(event) + random.triangular(0, 2.5, 0.5)
        article = {
            "id": url,
            "url": url,
            "title": title,
            "source": outlet.domain,
            "event": event.name,
            "published_at": START + timedelta(seconds=int(day * 86_400)),
            "label": ("fake" if fake else "real") if random.random() < _LABELLED_SHARE else None,
        }
        self.articles.append(article)
        self._spread(article, fake, town, event.hashtag)

    def _spread(self, article: Row, fake: bool, town: str, hashtag: str) -> None:
        random = self._random
        size = min(int(random.lognormvariate(3.3, 0.9)) + 2, 400)
        users = random.choices(self._crowd, cum_weights=self._crowd_weights[fake], k=size)
        delays = sorted(random.lognormvariate(8.4 if fake else 8.9, 1.2) for _ in users)
        # A post appears here once more for each response, so that attention breeds attention.
        noticed: list[Row] = []
        for user, delay in zip(users, delays, strict=True):
            time, temper = article["published_at"] + timedelta(seconds=int(delay)), self._tempers[user]
            objects = fake and temper == "sceptic"
            if not noticed or (not objects and random.random() < 0.12):
                link = {"urls": article["url"], "article": article["id"], "hashtags": hashtag}
                post = self._post(user, time, text=f"{article['title']} {article['url']}", stance="share", **link)
                if fake and not noticed:
                    self._fake_openings.append(post)
            elif objects or random.random() < 0.4:
                [(stance, tone)] = random.choices(list(phrases.REMARKS), _REMARK_WEIGHTS[temper, fake])
                noticed.append(parent := random.choice(noticed))
                text = random.choice(phrases.REMARKS[stance, tone]).format(town=town)
                post = self._post(user, time, text=text, reply_to=parent["id"], stance=stance)
            else:
                noticed.append(parent := random.choice(noticed))
                self._post(user, time, repost_of=parent["id"])
                continue
            noticed.append(post)

    def _plant_ring(self) -> list[str]:
        members = [self._user(len(self.users) + offset, "believer") for offset in range(RING_SIZE)]
        self.users += members
        for opening in self._random.sample(self._fake_openings, min(RING_STORIES, len(self._fake_openings))):
            burst = opening["created_at"] + timedelta(seconds=self._random.randint(120, 3600))
            for member in self._random.sample(members, RING_SIZE - 1):
                time = burst + timedelta(seconds=self._random.randint(0, 25))
                self._post(member["id"], time, repost_of=opening["id"])
        return [member["id"] for member in members]

    def _post(self, user: str, time: datetime, **fields: Any) -> Row:
        self.posts.append({"id": f"post-{len(self.posts)}", "user": user, "created_at": time, **fields})
        return self.posts[-1]
