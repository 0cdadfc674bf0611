// The accounts whose posts about a story were reposted most.
// $story: the id of an article
// $limit = 20: the most rows to return

MATCH (u:User)-[e:ENGAGED]->(:Article {id: $story})
WITH u.id AS account, u.handle AS handle, e.post_id AS post
OPTIONAL MATCH (p:Post {id: post})
OPTIONAL MATCH (p)<-[r:REPOSTS]-(:Post)
WITH account, handle, post, count(r) AS times
WHERE times > 0
RETURN account, handle, count(*) AS posts, sum(times) AS reposts
ORDER BY reposts DESC, account LIMIT $limit
