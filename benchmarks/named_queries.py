"""Warm latency of every named query, on a workspace that has been analysed.

python -m benchmarks.named_queries --db WORKSPACE
"""

import argparse
import time

import numpy as np

from graphdb.queries import named_queries
from newsgraph import Workspace

# The ids to ask about, the busiest first.
BUSIEST = {
    "story": "MATCH (:User)-[:ENGAGED]->(n:Article)",
    "account": "MATCH (n:User)-[:ENGAGED]->(:Article)",
    "source": "MATCH (n:Source)-[:PUBLISHED]->(:Article)",
    "cluster": "MATCH (:User)-[:MEMBER_OF]->(n:Cluster)",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--db", required=True)
    parser.add_argument("--samples", type=int, default=20)
    args = parser.parse_args()
    random = np.random.default_rng(0)
    with Workspace(args.db) as workspace:
        ids = {}
        for name, match in BUSIEST.items():
            found = workspace.cypher(f"{match} RETURN n.id AS id, count(*) AS n ORDER BY n DESC, id", timeout=600).id
            ids[name] = [found[0], *random.choice(found, args.samples)] if len(found) else []
        ids["other"] = ids["account"][1:] + ids["account"][:1]

        print("| Query | Median ms | 95th percentile | Busiest node |\n|---|---|---|---|")
        for query in named_queries().values():
            names = [parameter.name for parameter in query.parameters if parameter.default is None]
            cases = [dict(zip(names, row, strict=True)) for row in zip(*(ids[name] for name in names), strict=True)]
            cases = cases if names else [{}] * 3
            times = []
            for case in cases[:2] + cases:
                start = time.perf_counter()
                workspace.query(query.name, case)
                times.append(1000 * (time.perf_counter() - start))
            if times:
                median, slow = np.percentile(times[3:], [50, 95])
                print(f"| `{query.name}` | {median:.0f} | {slow:.0f} | {f'{times[2]:.0f}' if names else ''} |")


if __name__ == "__main__":
    main()
