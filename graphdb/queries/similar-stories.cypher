// The stories whose embeddings are nearest, by cosine similarity.
// $story: the id of an article
// $limit = 20: the most rows to return

MATCH (this:Article {id: $story}), (other:Article)
WHERE other <> this AND this.embedding IS NOT NULL AND other.embedding IS NOT NULL
RETURN other.id AS story, other.title AS title, other.verdict AS verdict,
       2 * vector.similarity.cosine(this.embedding, other.embedding) - 1 AS similarity
ORDER BY similarity DESC, story LIMIT $limit
