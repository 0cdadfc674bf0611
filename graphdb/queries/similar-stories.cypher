// The stories whose embeddings are nearest, by cosine similarity.
// $story: the id of an article
// $limit = 20: the most rows to return

MATCH (this:Article {id: $story})
WHERE this.embedding IS NOT NULL
// The index is approximate, so more are taken than needed and then ranked exactly.
CALL db.index.vector.queryNodes('articles_embedding', $limit + 300, this.embedding) YIELD node AS other
WHERE other <> this
RETURN other.id AS story, other.title AS title, other.verdict AS verdict,
       2 * vector.similarity.cosine(this.embedding, other.embedding) - 1 AS similarity
ORDER BY similarity DESC, story LIMIT $limit
