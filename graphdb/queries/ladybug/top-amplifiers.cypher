MATCH (reposted:Post)<-[:REPOSTS]-(:Post)
WITH id(reposted) AS node, count(*) AS times
MATCH (u:User)-[:POSTED]->(p:Post)
WHERE id(p) = node
RETURN u.id AS account, u.handle AS handle, count(*) AS posts, sum(times) AS reposts
ORDER BY reposts DESC, account LIMIT $limit
