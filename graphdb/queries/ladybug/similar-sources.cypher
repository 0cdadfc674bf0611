MATCH (this:Source {id: $source})
WITH this.embedding AS embedding
MATCH (other:Source)
WITH other, array_cosine_similarity(embedding, other.embedding) AS similarity
WHERE other.id <> $source AND similarity IS NOT NULL
RETURN other.id AS source, other.factuality_score AS factuality_score, similarity
ORDER BY similarity DESC, source LIMIT $limit
