"""Warm latency of every named query, on a workspace that has been analysed.

python -m benchmarks.named_queries --db WORKSPACE
"""

import argparse
import time

import numpy as np

from graphdb.queries import named_queries
from newsgraph import Workspace

WARM_UPS = 2
USES_WITHOUT_PARAMETERS = 3

# For each parameter, the pattern whose count makes a node busy.
BUSIEST = {
    "story": "MATCH (:User)-[:ENGAGED]->(n:Article)",
    "account": "MATCH (n:User)-[:ENGAGED]->(:Article)",
    "source": "MATCH (n:Source)-[:PUBLISHED]->(:Article)",
    "cluster": "MATCH (:User)-[:MEMBER_OF]->(n:Cluster)",
}


def milliseconds(workspace: Workspace, query: str, parameters: dict[str, str]) -> float:
    start = time.perf_counter()
    workspace.query(query, parameters)
    return 1000 * (time.perf_counter() - start)


def choose_ids(workspace: Workspace, samples: int) -> dict[str, list[str]]:
    """For each parameter, the busiest node and then random ones. None, if the graph has no such node."""
    random, ids = np.random.default_rng(0), {}
    for name, match in BUSIEST.items():
        found = workspace.cypher(f"{match} RETURN n.id AS id, count(*) AS n ORDER BY n DESC, id", timeout=600).id
        ids[name] = [found[0], *random.choice(found, samples)] if len(found) else []
    return ids | {"other": ids["account"][1:] + ids["account"][:1]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", required=True)
    parser.add_argument("--samples", type=int, default=20)
    arguments = parser.parse_args()
    with Workspace(arguments.db) as workspace:
        ids = choose_ids(workspace, arguments.samples)
        print("| Query | Median ms | 95th percentile | Busiest node |\n|---|---|---|---|")
        for query in named_queries().values():
            names = [parameter.name for parameter in query.parameters if parameter.default is None]
            rows = zip(*(ids[name] for name in names), strict=True) if names else [()] * USES_WITHOUT_PARAMETERS
            if not (cases := [dict(zip(names, row, strict=True)) for row in rows]):
                continue
            for case in cases[:WARM_UPS]:
                workspace.query(query.name, case)
            busiest, *others = (milliseconds(workspace, query.name, case) for case in cases)
            median, slow = np.percentile(others, [50, 95])
            print(f"| `{query.name}` | {median:.0f} | {slow:.0f} | {f'{busiest:.0f}' if names else ''} |")


if __name__ == "__main__":
    main()
