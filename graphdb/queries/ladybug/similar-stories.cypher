MATCH (this:Article {id: $story})
WITH this.embedding AS embedding
MATCH (other:Article)
WITH other, array_cosine_similarity(embedding, other.embedding) AS similarity
WHERE other.id <> $story AND similarity IS NOT NULL
RETURN other.id AS story, other.title AS title, other.verdict AS verdict, similarity
ORDER BY similarity DESC, story LIMIT $limit
