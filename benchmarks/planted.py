"""A synthetic week of messages with planted rings, and with ordinary behaviour that looks like rings."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

START = 1_790_000_000
DAY = 86_400
WEEK = 7 * DAY
KINDS = ("repost", "link", "text", "hashtags")
HIDEOUTS = ("new", "ordinary", "busy")
_VOCABULARY = 20_000


@dataclass(frozen=True)
class Ring:
    size: int
    bursts: int
    spread: float
    """The seconds over which a burst is spread."""
    participation: float
    kind: str
    hideout: str
    """`new` accounts do nothing else; `ordinary` ones are any; `busy` ones are among the busiest 2%."""
    own_items: bool = False
    """Whether it shares items that nobody else does."""
    straggles: bool = False
    """Whether its delays are exponential, with the mean that they would have if spread evenly."""


def varied_rings(count: int, seed: int, *, faint: bool = False) -> list[Ring]:
    """`faint` rings are smaller and slower, and their members skip more bursts."""
    rng = np.random.default_rng([seed, 1])
    sizes, bursts = ((2, 3, 4, 6, 10, 25), (6, 16)) if faint else ((3, 5, 8, 12, 20, 40, 80), (10, 31))
    spreads, least = ((30, 120, 600, 1800), 0.35) if faint else ((5, 20, 60, 120, 300), 0.6)
    return [
        Ring(
            int(rng.choice(sizes)),
            int(rng.integers(*bursts)),
            float(rng.choice(spreads)),
            round(rng.uniform(least, 1), 2),
            str(rng.choice(KINDS)),
            str(rng.choice(HIDEOUTS)),
            own_items=bool(rng.random() < 0.3),
            straggles=bool(rng.random() < 0.3),
        )
        for _ in range(count)
    ]


class Week:
    """Accounts, posts and links have heavy-tailed popularity, and items draw most attention while they are young.

    A `lifelike` week adds communities that share the same items, breaking news that is shared within minutes, daily
    rhythms, fans who repost a star within minutes, readers who catch up in one sitting, and stock phrases.
    """

    def __init__(self, size: int, seed: int, rings: list[Ring] | None = None, *, lifelike: bool = False) -> None:
        self._rng, self._lifelike = np.random.default_rng(seed), lifelike
        self._accounts = self._next_account = size // 10
        self._communities = max(self._accounts // 300, 1)
        self._parts: list[pa.Table] = []
        self._size = 0
        self._background(size)
        if lifelike:
            for _ in range(max(size // 50_000, 1)):
                self._fans()
                self._sitting()
        self._free = {
            "busy": list(self._rng.permutation(self._accounts // 50)),
            "ordinary": list(self._rng.permutation(np.arange(self._accounts // 50, self._accounts))),
        }
        self.rings = [(ring, self._plant(ring)) for ring in rings or []]

    def write(self, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.concat_tables(self._parts, promote_options="default"), folder / "posts.parquet")
        return folder / "posts.parquet"

    def _background(self, size: int) -> None:
        rng, originals, links = self._rng, size * 3 // 10, size // 20
        self._published = self._moments(links)
        link, linking = self._zipf(links, 0.9, originals), rng.random(originals) < 0.5
        self._posted = np.where(linking, self._published[link] + self._delays(link, 7_200), self._moments(originals))
        texts = self._sentences(originals)
        if self._lifelike:
            stock = self._sentences(200)
            for row in np.flatnonzero(rng.random(originals) < 0.05):
                texts[row] = stock[int(rng.integers(200))]
        tags = self._zipf(300, 1.0, (originals, 2))
        self._add(
            self._authors(link),
            self._posted,
            text=texts,
            urls=[[_url(one)] if has else None for one, has in zip(link, linking, strict=True)],
            hashtags=[[f"tag{a}", f"tag{b}"] if row % 5 == 0 else None for row, (a, b) in enumerate(tags)],
        )
        parents = self._zipf(originals, 0.9, size - originals)
        times = self._posted[parents] + self._delays(parents, 3_600)
        self._add(self._authors(parents), times, repost_of=_names("p", parents))

    def _fans(self) -> None:
        """One account's posts, each reposted within minutes by some of the same followers."""
        rng, posts = self._rng, 40
        fans, posted = rng.choice(self._accounts, int(rng.choice([30, 150])), replace=False), self._moments(posts)
        ids = self._add(np.repeat(rng.integers(self._accounts), posts), posted, text=self._sentences(posts))
        post, fan = np.nonzero(rng.random((posts, len(fans))) < 0.3)
        delays = rng.lognormal(np.log(rng.choice([180, 400, 900])), 1.3, len(post))
        self._add(fans[fan], posted[post] + delays, repost_of=_names("p", ids[post]))

    def _sitting(self) -> None:
        """Two readers who happen to repost the same old posts in the same few minutes."""
        readers, posts = self._rng.choice(self._accounts, 2), np.argsort(self._posted)[:8]
        times = self._rng.uniform(DAY, WEEK) + 15 * np.arange(len(posts))
        for reader in readers:
            self._add(np.repeat(reader, len(posts)), times + self._rng.uniform(0, 20), repost_of=_names("p", posts))

    def _plant(self, ring: Ring) -> list[str]:
        rng = self._rng
        if ring.hideout == "new" or len(self._free[ring.hideout]) < ring.size:
            members = np.arange(self._next_account, self._next_account + ring.size)
            self._next_account += ring.size
        else:
            members = np.array([self._free[ring.hideout].pop() for _ in range(ring.size)])
        for _ in range(ring.bursts):
            present = members[rng.random(ring.size) < ring.participation]
            start, content = self._burst(ring, len(present))
            delays = rng.exponential(0.5, len(present)) if ring.straggles else rng.random(len(present))
            if len(present):
                self._add(present, start + ring.spread * delays, **content)
        return _names("u", members)

    def _burst(self, ring: Ring, count: int) -> tuple[float, dict[str, list]]:
        """When a burst starts, and the columns of its `count` posts."""
        rng = self._rng
        moment, wait, own = rng.uniform(0, WEEK), rng.uniform(60, 3_600), rng.integers(10**9, 10**10)
        if ring.kind == "text":
            copies = [self._sentences(1)[0].split()] * count
            edits = zip(copies, rng.integers(8, size=count), rng.integers(_VOCABULARY, size=count), strict=True)
            return moment, {"text": [" ".join([*words[:at], f"w{new}", *words[at + 1 :]]) for words, at, new in edits]}
        if ring.kind == "hashtags":
            tags = [f"tag{tag}" for tag in rng.integers(2_000, size=4)]
            return moment, {
                "text": self._sentences(count),
                "hashtags": [rng.permutation(tags).tolist() for _ in range(count)],
            }
        born = self._posted if ring.kind == "repost" else self._published
        # One burst in five is on an item drawn by popularity, which may be viral.
        item = int(self._zipf(len(born), 0.9, 1)[0] if rng.random() < 0.2 else rng.integers(len(born)))
        start, item = (moment, int(own)) if ring.own_items else (born[item] + wait, item)
        if ring.kind == "repost":
            return start, {"repost_of": [f"p{item}"] * count}
        return start, {"text": self._sentences(count), "urls": [[_url(item)]] * count}

    def _add(self, accounts: np.ndarray, seconds: np.ndarray, **content: list) -> np.ndarray:
        ids = np.arange(self._size, self._size + len(accounts))
        self._size += len(ids)
        times = pa.array(START + seconds.astype(np.int64), pa.timestamp("s", "UTC"))
        self._parts.append(
            pa.table({"id": _names("p", ids), "user": _names("u", accounts), "created_at": times} | content)
        )
        return ids

    def _authors(self, items: np.ndarray) -> np.ndarray:
        """In a lifelike week, all but the most popular items are shared mostly within one community."""
        anyone = self._zipf(self._accounts, 0.7, len(items))
        if not self._lifelike:
            return anyone
        local = self._zipf(self._accounts // self._communities, 0.7, len(items)) * self._communities
        return np.where((self._rng.random(len(items)) < 0.85) & (items > 20), local + items % self._communities, anyone)

    def _moments(self, count: int) -> np.ndarray:
        if not self._lifelike:
            return self._rng.uniform(0, WEEK, count)
        return self._rng.integers(7, size=count) * DAY + self._rng.normal(DAY / 2, DAY / 7, count) % DAY

    def _delays(self, items: np.ndarray, median: float) -> np.ndarray:
        breaking = self._lifelike & (items % 7 == 3)
        return self._rng.lognormal(np.log(np.where(breaking, median / 30, median)), 1.5)

    def _sentences(self, count: int) -> list[str]:
        words, lengths = self._zipf(_VOCABULARY, 1.0, (count, 18)).tolist(), self._rng.integers(9, 19, count)
        return [" ".join(f"w{word}" for word in row[:length]) for row, length in zip(words, lengths, strict=True)]

    def _zipf(self, choices: int, exponent: float, shape: int | tuple[int, int]) -> np.ndarray:
        weights = np.cumsum(np.arange(1, choices + 1.0) ** -exponent)
        return np.searchsorted(weights, self._rng.uniform(0, weights[-1], shape))


def _names(prefix: str, numbers: np.ndarray) -> list[str]:
    return [f"{prefix}{number}" for number in numbers.tolist()]


def _url(link: int) -> str:
    return f"https://news{link % 2000}.example/story/{link}"
