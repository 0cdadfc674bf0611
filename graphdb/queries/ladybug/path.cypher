MATCH path = (a:User {id: $account})-[:ENGAGED|FOLLOWS* SHORTEST 1..8 (r, n | {}, {n.id})]-(b:User {id: $other})
WITH properties(nodes(path), 'id') AS ids, properties(nodes(path), '_label') AS kinds
UNWIND range(1, size(ids)) AS place
RETURN place - 1 AS step, kinds[place] AS kind, ids[place] AS id
ORDER BY step
