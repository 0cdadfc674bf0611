// A story's posts in order of time, each with the post that it answers, reposts or quotes.
// $story: the id of an article
// $limit = 1000: the most posts to return

MATCH (u:User)-[e:ENGAGED]->(:Article {id: $story})
WITH u.id AS account, e.post_id AS post, e.stance AS stance, e.stance_origin AS stance_origin, e.delay AS delay
ORDER BY delay, post, account LIMIT $limit
OPTIONAL MATCH (p:Post {id: post})
OPTIONAL MATCH (p)-[:REPOSTS]->(reposted:Post)
OPTIONAL MATCH (p)-[:REPLIES_TO]->(answered:Post)
OPTIONAL MATCH (p)-[:QUOTES]->(quoted:Post)
RETURN post, coalesce(reposted.id, answered.id, quoted.id) AS parent, p.kind AS kind, account, stance, stance_origin,
       delay, p.text AS text
ORDER BY delay, post, account
