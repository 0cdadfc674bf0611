// The stories that share most accounts with this one.
// $story: the id of an article
// $limit = 20: the most rows to return

MATCH (u:User)-[:ENGAGED]->(:Article {id: $story})
WITH DISTINCT u
MATCH (u)-[:ENGAGED]->(other:Article)
WITH DISTINCT u, other
WITH other, count(*) AS shared_accounts
WHERE other.id <> $story
RETURN other.id AS story, other.title AS title, other.verdict AS verdict, shared_accounts
ORDER BY shared_accounts DESC, story LIMIT $limit
