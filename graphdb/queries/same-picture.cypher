// The stories that show the same picture, oldest first; after `pictures` or `analyze`, also a near-identical one.
// $story: the id of an article
// $limit = 20: the most rows to return

MATCH (this:Article {id: $story})
CALL (this) {
  MATCH (other:Article {image: this.image}) RETURN other
  UNION
  MATCH (other:Article {picture_group: this.picture_group}) RETURN other
}
WITH this, other WHERE other <> this
RETURN other.id AS story, coalesce(other.title, other.text) AS title, other.event AS event,
       other.published_at AS published_at, other.image = this.image AS identical, other.verdict AS verdict
ORDER BY published_at, story LIMIT $limit
