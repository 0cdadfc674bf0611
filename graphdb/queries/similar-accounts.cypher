// The accounts whose embeddings are nearest, by cosine similarity.
// $account: the id of an account
// $limit = 20: the most rows to return

MATCH (this:User {id: $account})
WHERE this.embedding IS NOT NULL
// The index is approximate, so more are taken than needed and then ranked exactly.
CALL db.index.vector.queryNodes('users_embedding', $limit + 300, this.embedding) YIELD node AS other
WHERE other <> this
RETURN other.id AS account, other.handle AS handle,
       2 * vector.similarity.cosine(this.embedding, other.embedding) - 1 AS similarity
ORDER BY similarity DESC, account LIMIT $limit
