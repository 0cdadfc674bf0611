"""What is timed, in the order in which it runs, and how each interface asks for it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from types import SimpleNamespace as Case
from typing import Any

from benchmarks.suite.inputs import BATCHES_APART, NODES
from graphdb.queries import named_queries
from newsgraph import Workspace


class Kind(Enum):
    BUILDS = auto()
    """Computes what later features read."""
    LIGHT = auto()
    COSTLY = auto()
    """Reads much, so one interface may stand for all."""
    SPOILS = auto()
    """Leaves data or models that are no longer those of `analyze`."""


@dataclass(frozen=True)
class Feature:
    """A `Case` holds the `input`, the busiest `story`, `account`, `source` and `cluster`, and an unused path `out`."""

    name: str
    kind: Kind
    cli: str | None = None
    """Its arguments, with the case's values in braces."""
    python: Callable[[Workspace, Case], object] | None = None
    http: Callable[[Any, Case], object] | None = None
    """A function of a `client.Client`."""
    needs: str = "input"
    """It is left out where the case lacks this."""
    remembered: bool = False
    """Whether its answer is kept, so that only the first use shows its cost."""


_COUNT = "MATCH (a:Article) RETURN a.verdict, count(*)"
_PAGES = ("", "stories", "sources", "accounts", "clusters", "review", "map", "console")
_PAPERS = {"fang": "fake", "mfan": "fake", "wefend": "fake", "joint": "veracity", "baly": "factuality"}


def _queries(case: Case) -> dict[str, dict[str, str]]:
    """The parameters of each named query that the case has ids for."""
    wanted = {name: [p.name for p in query.parameters if p.default is None] for name, query in named_queries().items()}
    ids = vars(case)
    return {name: {each: ids[each] for each in names} for name, names in wanted.items() if set(names) <= set(ids)}


def _every_page(client: Any, case: Case) -> None:
    for page in _PAGES:
        client.get(f"/{page}")
    for kind in vars(case).keys() & NODES:
        client.get(f"/{kind}", id=getattr(case, kind))


def _addition(name: str, *batches: str) -> Feature:
    def add(workspace: Workspace, case: Case) -> None:
        for batch in batches:
            workspace.ingest(getattr(case, batch))
            workspace.stance()
            workspace.score(new=True)

    return Feature(name, Kind.SPOILS, python=add, needs=batches[0])


def _step(name: str, needs: str = "input") -> Feature:
    return Feature(name, Kind.BUILDS, name, lambda w, _: getattr(w, name)(), needs=needs)


def _ranking(name: str) -> Feature:
    return Feature(
        f"{name}-again",
        Kind.LIGHT,
        f"{name} --limit 25",
        lambda w, _: getattr(w, name)(limit=25),
    )


def _node(kind: str) -> Feature:
    return Feature(
        kind,
        Kind.LIGHT,
        python=lambda w, c: getattr(w, kind)(getattr(c, kind)).tables,
        http=lambda h, c: h.get(f"/api/nodes/{kind}", id=getattr(c, kind)),
        needs=kind,
        remembered=kind == "story",
    )


def _explain(node: str, kind: str) -> Feature:
    return Feature(
        f"explain-{node}",
        Kind.LIGHT,
        f"explain {{{node}}} --kind {kind}",
        lambda w, c: w.explain(getattr(c, node), kind=kind),
        needs=node,
    )


def _paper(model: str, task: str) -> Feature:
    command = f"train --model {model} --task {task}"
    return Feature(f"train-{model}", Kind.SPOILS, command, lambda w, _: w.train(model, task), needs="demo")


ANALYZE = Feature("analyze", Kind.BUILDS, "analyze {input}")
SERVE = Feature(
    "serve", Kind.LIGHT, python=lambda w, _: w.view_version(), http=lambda h, _: h.get("/api/version"), remembered=True
)
"""Until the explorer's copy of the graph answers."""

FEATURES = [
    Feature("ingest", Kind.BUILDS, "ingest {input}", lambda w, c: w.ingest(c.input)),
    _step("stance"),
    _step("annotate", needs="demo"),
    *map(_step, ("train", "score", "articles", "cascades", "communities", "pictures", "sources")),
    *map(_step, ("clusters", "accounts")),
    Feature("stats", Kind.LIGHT, "stats", lambda w, _: w.stats()),
    *map(_ranking, ("articles", "sources", "accounts")),
    *map(_explain, NODES, ("article", "source", "user", "cluster")),
    Feature(
        "first-cypher", Kind.COSTLY, f"cypher --timeout 3600 '{_COUNT}'", lambda w, _: w.cypher(_COUNT, timeout=3600)
    ),
    SERVE,
    Feature(
        "cypher",
        Kind.LIGHT,
        f"cypher '{_COUNT}'",
        lambda w, _: w.cypher(_COUNT),
        lambda h, _: h.post("/api/cypher", {"text": _COUNT}),
    ),
    Feature(
        "query",
        Kind.LIGHT,
        "query first-sharers -p story={story}",
        lambda w, c: w.query("first-sharers", {"story": c.story}),
        lambda h, c: h.post("/api/queries/first-sharers", {"story": c.story}),
    ),
    Feature(
        "all-queries",
        Kind.LIGHT,
        python=lambda w, c: [w.query(name, ids) for name, ids in _queries(c).items()],
        http=lambda h, c: [h.post(f"/api/queries/{name}", ids) for name, ids in _queries(c).items()],
    ),
    Feature(
        "overview",
        Kind.LIGHT,
        None,
        lambda w, _: w.overview().tables,
        lambda h, _: h.get("/api/overview"),
        remembered=True,
    ),
    Feature(
        "search",
        Kind.LIGHT,
        python=lambda w, _: w.browse("stories", search="1", sort="-accounts").tables,
        http=lambda h, _: h.get("/api/lists/stories", search="1", sort="-accounts"),
    ),
    Feature(
        "map", Kind.LIGHT, None, lambda w, _: w.embedding_map().tables, lambda h, _: h.get("/api/map"), remembered=True
    ),
    *map(_node, NODES),
    Feature("all-pages", Kind.LIGHT, http=_every_page),
    Feature("report", Kind.COSTLY, "report --output {out}.html", lambda w, c: w.report(f"{c.out}.html")),
    Feature("export", Kind.COSTLY, "export {out} --format parquet", lambda w, c: w.export(c.out, format="parquet")),
    Feature("copy", Kind.COSTLY, "copy --to {out}", lambda w, c: w.copy(c.out)),
    Feature("evaluate", Kind.COSTLY, "evaluate --folds 2", lambda w, _: w.evaluate(folds=2)),
    _addition("add-community", "community", *BATCHES_APART[:-1]),
    _addition("add-posts-apart", BATCHES_APART[-1]),
    _addition("add-posts-first", "first_batch"),
    _addition("add-posts", "second_batch"),
    *map(_paper, _PAPERS, _PAPERS.values()),
    Feature("forget", Kind.SPOILS, "forget {account}", lambda w, c: w.forget(c.account)),
]
BY_NAME = {feature.name: feature for feature in (ANALYZE, *FEATURES)}
