// The accounts whose embeddings are nearest, by cosine similarity.
// $account: the id of an account
// $limit = 20: the most rows to return

MATCH (this:User {id: $account}), (other:User)
WHERE other <> this AND this.embedding IS NOT NULL AND other.embedding IS NOT NULL
RETURN other.id AS account, other.handle AS handle,
       2 * vector.similarity.cosine(this.embedding, other.embedding) - 1 AS similarity
ORDER BY similarity DESC, account LIMIT $limit
