MATCH (this:User {id: $account})
WITH this.embedding AS embedding
MATCH (other:User)
WITH other, array_cosine_similarity(embedding, other.embedding) AS similarity
WHERE other.id <> $account AND similarity IS NOT NULL
RETURN other.id AS account, other.handle AS handle, similarity
ORDER BY similarity DESC, account LIMIT $limit
