// Accounts that passed on or backed stories of outlets rated low, or unrated and predicted low.
// $limit = 20: the most rows to return

MATCH (u:User)-[e:ENGAGED]->(a:Article)<-[:PUBLISHED]-(s:Source)
WHERE e.stance IN ['share', 'support'] AND coalesce(s.factuality, s.predicted_factuality) = 'low'
RETURN u.id AS account, u.handle AS handle, count(DISTINCT a.id) AS stories, count(DISTINCT s.id) AS sources
ORDER BY stories DESC, account LIMIT $limit
