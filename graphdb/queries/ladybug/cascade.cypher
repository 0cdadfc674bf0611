MATCH (u:User)-[e:ENGAGED]->(:Article {id: $story})
WITH u.id AS account, e.post_id AS post, e.stance AS stance, e.stance_origin AS stance_origin, e.delay AS delay
ORDER BY delay, post, account LIMIT $limit
OPTIONAL MATCH (p:Post {id: post})
OPTIONAL MATCH (p)-[r:REPOSTS|REPLIES_TO|QUOTES]->(q:Post)
WITH post, account, stance, stance_origin, delay, p.kind AS kind, p.text AS text,
     min(CASE WHEN label(r) <> 'QUOTES' THEN q.id END) AS answered, min(q.id) AS quoted
RETURN post, coalesce(answered, quoted) AS parent, kind, account, stance, stance_origin, delay, text
ORDER BY delay, post, account
