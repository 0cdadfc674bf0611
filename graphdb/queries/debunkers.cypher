// Who denied a story, when, and in what words.
// $story: the id of an article
// $limit = 20: the most rows to return

MATCH (u:User)-[e:ENGAGED]->(:Article {id: $story})
WHERE e.stance = 'deny'
WITH u.id AS account, u.handle AS handle, e.created_at AS created_at, e.delay AS delay,
     e.stance_origin AS stance_origin, e.post_id AS post
ORDER BY delay, account, post LIMIT $limit
OPTIONAL MATCH (p:Post {id: post})
RETURN account, handle, created_at, delay, stance_origin, post, p.text AS text
ORDER BY delay, account, post
