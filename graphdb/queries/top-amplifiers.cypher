// The accounts that were reposted most in the whole graph.
// $limit = 20: the most rows to return

MATCH (u:User)-[:POSTED]->(p:Post)<-[:REPOSTS]-(:Post)
RETURN u.id AS account, u.handle AS handle, count(DISTINCT p.id) AS posts, count(*) AS reposts
ORDER BY reposts DESC, account LIMIT $limit
