// The first accounts to pass a story on or back it.
// $story: the id of an article
// $limit = 20: the most rows to return

MATCH (u:User)-[e:ENGAGED]->(:Article {id: $story})
WHERE e.stance IN ['share', 'support']
RETURN u.id AS account, u.handle AS handle, min(e.created_at) AS first_at, min(e.delay) AS delay
ORDER BY delay, first_at, account LIMIT $limit
