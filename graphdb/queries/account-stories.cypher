// The stories that an account engaged, the latest first, with its stance on each.
// $account: the id of an account
// $limit = 20: the most rows to return

MATCH (:User {id: $account})-[e:ENGAGED]->(a:Article)
RETURN a.id AS story, a.title AS title, a.verdict AS verdict, e.stance AS stance, e.created_at AS created_at,
       e.post_id AS post
ORDER BY created_at DESC, story, post LIMIT $limit
