MATCH (u:User)-[:ENGAGED]->(:Article {id: $story})
WITH DISTINCT u
MATCH (u)-[:ENGAGED]->(engaged:Article)
WITH DISTINCT id(u) AS account, id(engaged) AS node
WITH node, count(*) AS shared_accounts
MATCH (other:Article)
WHERE id(other) = node AND other.id <> $story
RETURN other.id AS story, other.title AS title, other.verdict AS verdict, shared_accounts
ORDER BY shared_accounts DESC, story LIMIT $limit
