// The accounts whose posts about a story were reposted most.
// $story: the id of an article
// $limit = 20: the most rows to return

MATCH (u:User)-[e:ENGAGED]->(:Article {id: $story})
MATCH (p:Post {id: e.post_id})<-[:REPOSTS]-(repost:Post)
RETURN u.id AS account, u.handle AS handle, count(DISTINCT p.id) AS posts, count(*) AS reposts
ORDER BY reposts DESC, account LIMIT $limit
