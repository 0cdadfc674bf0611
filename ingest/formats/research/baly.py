"""The outlets of Baly et al. (EMNLP 2018, ACL 2020), and their audience graph (Panayotov et al., EMNLP 2022)."""

import re
from collections import Counter
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from graphdb.errors import InputError
from ingest.files.rows import LINE
from ingest.files.tree import File, Folder
from ingest.reader import FolderReader
from ingest.sink import Sink

_CORPORA = {"acl2020": "2020", "emnlp18": "2018"}
_SETTINGS = {"corpus": "Which of Baly's corpora to load: acl2020 or emnlp18"}
_KEY = "source_url_normalized"
_BIASES = {"extreme-left": "left", "left-center": "center", "right-center": "center", "extreme-right": "right"}
_EDGES = re.compile(r"edges_\D+(\d{4})_level\d\.(?:csv|txt)")


def _choose_corpus(present: list[str], out: Sink) -> str:
    """One at a time: they rate 505 outlets twice, often differently, and which features exist would show the label."""
    corpus = out.options.settings.get("corpus", present[0])
    if corpus not in present:
        raise InputError(f"--set corpus takes {' or '.join(present)} here, not '{corpus}'.")
    if "corpus" not in out.options.settings and len(present) > 1:
        out.note(f"loaded the corpus {corpus}. For the other, give --set corpus={present[1]} and a new workspace.")
    return corpus


class BalyOutlets(FolderReader):
    """Baly et al.'s outlets, with folds and features."""

    name = "baly"
    table = "sources"
    columns = ("source_url", _KEY, "fact", "bias")
    settings = _SETTINGS

    def recognises(self, folder: Folder) -> bool:
        return any(_part(folder, corpus, "corpus.tsv") for corpus in _CORPORA)

    def read(self, folder: Folder, out: Sink) -> None:
        corpora = {corpus: file for corpus in _CORPORA if (file := _part(folder, corpus, "corpus.tsv"))}
        corpus = _choose_corpus(list(corpora), out)
        ids = _read_outlets(corpora[corpus], out)
        if splits := _part(folder, corpus, "splits.json"):
            _read_folds(splits, corpus, ids, out)
        for file in _feature_files(folder, corpus):
            _read_features(file, ids, out)


def _part(folder: Folder, corpus: str, name: str) -> File | None:
    own = folder.get(name) if folder.name == corpus else None
    return own or folder.get(f"{corpus}/{name}") or folder.get(f"{corpus}_{name}")


def _read_outlets(file: File, out: Sink) -> dict[str, str]:
    """`{key: id}`. A key's path is dropped, unless it tells a section from another outlet on that host."""

    def host_and_path(key: str) -> tuple[str, str]:
        found = re.fullmatch(r"(.*?\.[a-z]{2,})-([^.]*|.*\.(?:s?html|aspx))", key)
        return (found[1], found[2]) if found else (key, "")

    rows = [row for rows in out.tables(file) for row in rows.to_pylist() if row.get(_KEY)]
    hosts, ids = Counter(host_and_path(row[_KEY])[0] for row in rows), {}
    for row in rows:
        out.at(file, row[LINE])
        with out.guard:
            host, path = host_and_path(row[_KEY])
            section = re.search(r"//[^/]+([^?#]*)", row["source_url"]) if path and hosts[host] > 1 else None
            ids[row[_KEY]] = id = host + (section[1].rstrip("/").lower() if section else "")
            out.row("sources", id=id, factuality=row["fact"], bias=_BIASES.get(row["bias"], row["bias"]))
    return ids


def _read_folds(file: File, scheme: str, ids: dict[str, str], out: Sink) -> None:
    out.main_table = "splits"
    for folds in out.records(file):
        with out.guard:
            for fold, parts in folds.items():
                for part, keys in parts.items():
                    for item in (ids[key] for key in keys if key in ids):
                        out.row("splits", scheme=scheme, fold=fold, item=item, part=part)


def _read_features(file: File, ids: dict[str, str], out: Sink) -> None:
    out.main_table = "features"
    for key, vector in _vectors(file, out):
        if key not in ids:
            out.skip("vectors of outlets outside the corpus")
        # The release writes zeros for a source that is absent; a flag's zero is a value.
        elif len(vector) > 2 and not any(vector) and file.stem != "url_structure":
            out.skip("vectors of zeros, which stand for an absent channel")
        else:
            out.row("features", node=ids[key], channel=file.stem, vector=vector)


def _feature_files(folder: Folder, corpus: str) -> Iterator[File]:
    """JSON and CSV alone: the first release's pickled arrays are never opened."""
    archives = [file.contents for file in folder.files() if file.name.startswith("features") and file.kind == "archive"]
    for root in (folder, *archives):
        own = root if root.name == corpus else root.subfolder(corpus)
        for group in own.folders() if own else ():
            if group.name.startswith("features"):
                yield from (file for file in group.files() if file.name.endswith((".json", ".csv")))


def _vectors(file: File, out: Sink) -> Iterator[tuple[str, list[float]]]:
    if file.name.endswith(".json"):
        for vectors in out.records(file):
            with out.guard:
                yield from [(key, [float(number) for number in vector]) for key, vector in vectors.items()]
    else:
        for row in out.rows(file):
            with out.guard:
                yield row.pop(_KEY), [float(number) for number in row.values()]


class AudienceGraph(FolderReader):
    """The audience overlap of Baly et al.'s outlets."""

    name = "audience-graph"
    table = "audiences"
    columns = ("site", "alexa_rank")
    settings = _SETTINGS

    def recognises(self, folder: Folder) -> bool:
        return any(map(_EDGES.fullmatch, folder.children))

    def read(self, folder: Folder, out: Sink) -> None:
        years = {found[1] for name in folder.children if (found := _EDGES.fullmatch(name))}
        year = _CORPORA[_choose_corpus([corpus for corpus, year in _CORPORA.items() if year in years], out)]
        files = [file for file in folder.files() if year in file.name]
        levels = [file for file in files if _EDGES.fullmatch(file.name)]
        # Each level holds those before it.
        for file in (levels[-1], *(file for file in files if "weighted" in file.name)):
            for rows in out.tables(file):
                loops = pc.equal(rows["source"], rows["target"]).fill_null(False)
                out.skip("edges from a site to itself", pc.sum(loops).as_py())
                out.table("audiences", rows.filter(pc.invert(loops)))
        out.main_table = "features"
        if traffic := folder.get("node_features.csv"):
            _read_traffic(traffic, out)
        for file in files:
            if file.name.endswith("referral_sites.json"):
                _read_referrals(file, out)


def _read_referrals(file: File, out: Sink) -> None:
    """An outlet's panel lists similar sites, each with the number of sites that send it visitors."""
    for panels in out.records(file):
        with out.guard:
            for outlet, panel in panels.items():
                for site in {site for site, _ in panel} - {outlet}:
                    out.row("audiences", source=outlet, target=site)
            counts = {site: count for panel in panels.values() for site, count in panel if count != "--"}
            for site, count in counts.items():
                out.row("features", node=site, channel="alexa_referral_sites", vector=[_count(count)])


def _read_traffic(file: File, out: Sink) -> None:
    """One channel for each column, since most sites lack some."""
    for rows in out.tables(file):
        for name in (name for name in rows.column_names if name not in ("site", LINE)):
            known = rows.filter(rows[name].is_valid())
            channel = pa.repeat(f"alexa_{name.removeprefix('alexa_')}", len(known))
            cells = {"node": known["site"], "channel": channel, "vector": known[name], LINE: known[LINE]}
            out.table("features", pa.table(cells))


def _count(text: str) -> float:
    """Such as `1,234` or `198 k`."""
    factor = {"K": 1e3, "M": 1e6}.get(text[-1].upper(), 1)
    return float(text.upper().rstrip("KM").replace(",", "")) * factor
