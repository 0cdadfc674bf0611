MATCH (this:Article {id: $story}), (other:Article)
WHERE other.id <> this.id AND (other.image = this.image OR other.picture_group = this.picture_group)
RETURN other.id AS story, coalesce(other.title, other.text) AS title, other.event AS event,
       other.published_at AS published_at, other.image = this.image AS identical, other.verdict AS verdict
ORDER BY published_at, story LIMIT $limit
