// A shortest chain of follows and shared stories between two accounts, of at most eight steps.
// $account: the id of an account
// $other: the id of another account

MATCH (a:User {id: $account}), (b:User {id: $other})
WHERE a <> b
MATCH path = shortestPath((a)-[:ENGAGED|FOLLOWS*..8]-(b))
UNWIND range(0, length(path)) AS step
RETURN step, labels(nodes(path)[step])[0] AS kind, nodes(path)[step].id AS id
ORDER BY step
