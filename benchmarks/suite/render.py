"""Results as Markdown tables."""

from collections.abc import Iterator
from typing import Any

from benchmarks.suite.features import ANALYZE, FEATURES, Kind
from benchmarks.suite.inputs import messages_in
from benchmarks.suite.parts import PARTS
from benchmarks.suite.places import STORES
from benchmarks.suite.results import PEERS, WITHIN, Key, Results

MEASURES = {"wall": "wall_seconds", "cpu": "cpu_seconds", "memory": "peak_megabytes"}

_TITLES = {"embedded": "The embedded store", "neo4j": "Neo4j"}
_UNITS = {"wall": "Wall seconds", "cpu": "CPU seconds", "memory": "Peak megabytes"}
_INTERFACES = ("cli", "python", "http")
_SMALL, _LARGE = "1m", "10m"
_NONE = "\N{EN DASH}"

Row = dict[str, Any]


def render(results: Results, measure: str = "wall") -> str:
    blocks = []
    for store in STORES:
        if sizes := sorted({key.size for key in results if key.store == store}, key=_order):
            server = " (+ the server's)" if store == "neo4j" else ""
            blocks.append(f"### {_TITLES[store]}")
            title = f"CPU seconds{server} / wall seconds / peak GB. The indented rows are parts of the one above."
            blocks += _table(title, sizes, list(_heavy_rows(results, store, sizes)))
            title = f"{_UNITS[measure]} through the command line / Python / HTTP."
            blocks += _table(title, sizes, list(_interface_rows(results, store, sizes, MEASURES[measure])))
    if compared := [row for key, row in results.items() if key.size == PEERS and "ours" in row]:
        heading = ["Work", "Peer", "Unit", "newsgraph", "The peer", "Ratio"]
        blocks += ["### Peers", _markdown(heading, list(map(_comparison, compared)))]
    if failed := [(key, row["error"]) for key, row in results.items() if "error" in row]:
        blocks += ["### Failures", "\n".join(f"- {', '.join(filter(None, key))}: {error}" for key, error in failed)]
    return "\n\n".join(blocks)


def _order(size: str) -> tuple[bool, float]:
    return size != "demo", messages_in(size) or float("inf")


def _heavy_rows(results: Results, store: str, sizes: list[str]) -> Iterator[tuple[str, list[str], str]]:
    def row(title: str, found: dict[str, Row | None]) -> tuple[str, list[str], str]:
        return title, [_whole_cost(found[size]) for size in sizes], _growth(found.get(_SMALL), found.get(_LARGE))

    def find(feature: str, *interfaces: str) -> dict[str, Row | None]:
        keys = {size: [Key(size, store, interface, feature) for interface in interfaces] for size in sizes}
        return {size: next((results[key] for key in keys[size] if key in results), None) for size in sizes}

    whole = find(ANALYZE.name, "cli")
    yield row("`analyze`", whole)
    for part in PARTS:
        yield row(f"&emsp;{part}", find(part, WITHIN))
    yield row("`analyze`, less its text vectors", {size: _less_vectors(each) for size, each in whole.items()})
    for feature in FEATURES:
        if feature.needs != "demo" and (feature.kind in (Kind.COSTLY, Kind.SPOILS) or feature.name == "serve"):
            yield row(f"`{feature.name}`", find(feature.name, "cli", "http", "python"))


def _less_vectors(row: Row | None) -> Row | None:
    """Comparable whether they were encoded or read from the cache. The peak is still that of the whole."""
    if not row or "text_vectors" not in row:
        return None
    clocks = [name for name in row if name.endswith("seconds")]
    return row | {name: row[name] - sum(part[name] for part in row["text_vectors"]) for name in clocks}


def _interface_rows(results: Results, store: str, sizes: list[str], field: str) -> Iterator[tuple[str, list[str], str]]:
    for feature in FEATURES:
        found = {size: [results.get(Key(size, store, each, feature.name)) for each in _INTERFACES] for size in sizes}
        cells = [" / ".join(_figure(row, field) for row in rows) if any(rows) else "" for rows in found.values()]
        pairs = zip(found.get(_SMALL, ()), found.get(_LARGE, ()), strict=False)
        yield f"`{feature.name}`", cells, next(filter(None, (_growth(*pair) for pair in pairs)), "")


def _table(title: str, sizes: list[str], rows: list[tuple[str, list[str], str]]) -> list[str]:
    lines = [[name, *cells, growth] for name, cells, growth in rows if any(cells)]
    heading = ["Feature", *sizes, f"{_LARGE} / {_SMALL}"]
    width = len(heading) - (not any(line[-1] for line in lines))
    return [title, _markdown(heading[:width], [line[:width] for line in lines])] if lines else []


def _markdown(heading: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (heading, *rows)]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def _whole_cost(row: Row | None) -> str:
    if not row or "error" in row:
        return "failed" if row else ""
    server = f" + {_short(row['server_cpu_seconds'])}" if row["server_cpu_seconds"] else ""
    return f"{_short(row['cpu_seconds'])}{server} / {_short(row['wall_seconds'])} / {row['peak_megabytes'] / 1024:.1f}"


def _figure(row: Row | None, field: str) -> str:
    return _NONE if not row else "failed" if "error" in row else _short(row[field])


def _growth(small: Row | None, large: Row | None) -> str:
    """By wall time."""
    times = [row.get("wall_seconds") for row in (small or {}, large or {})]
    return f"{times[1] / times[0]:.1f}" if all(times) else ""


def _comparison(row: Row) -> list[str]:
    figures = (row["ours"], row["theirs"], row["theirs"] / row["ours"])
    return [row["feature"], row["interface"], row["unit"], *map(_short, figures)]


def _short(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}" if value >= 0.995 else f"{round(value, 3):.2g}"
