// The sources whose embeddings are nearest, by cosine similarity.
// $source: the id of a source
// $limit = 20: the most rows to return

MATCH (this:Source {id: $source}), (other:Source)
WHERE other <> this AND this.embedding IS NOT NULL AND other.embedding IS NOT NULL
RETURN other.id AS source, other.factuality_score AS factuality_score,
       2 * vector.similarity.cosine(this.embedding, other.embedding) - 1 AS similarity
ORDER BY similarity DESC, source LIMIT $limit
