// The accounts that were reposted most in the whole graph.
// $limit = 20: the most rows to return

MATCH (p:Post)<-[:REPOSTS]-(:Post)
WITH p, count(*) AS times
MATCH (u:User)-[:POSTED]->(p)
RETURN u.id AS account, u.handle AS handle, count(*) AS posts, sum(times) AS reposts
ORDER BY reposts DESC, account LIMIT $limit
