// The sources whose embeddings are nearest, by cosine similarity.
// $source: the id of a source
// $limit = 20: the most rows to return

MATCH (this:Source {id: $source})
WHERE this.embedding IS NOT NULL
// The index is approximate, so more are taken than needed and then ranked exactly.
CALL db.index.vector.queryNodes('sources_embedding', $limit + 300, this.embedding) YIELD node AS other
WHERE other <> this
RETURN other.id AS source, other.factuality_score AS factuality_score,
       2 * vector.similarity.cosine(this.embedding, other.embedding) - 1 AS similarity
ORDER BY similarity DESC, source LIMIT $limit
