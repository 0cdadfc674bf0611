// Accounts that passed on or backed several false stories: labelled fake, or unlabelled and likely fake.
// $min_stories = 2: the fewest such stories
// $limit = 20: the most rows to return

MATCH (u:User)-[e:ENGAGED]->(a:Article)
WHERE e.stance IN ['share', 'support'] AND coalesce(a.label, a.verdict) IN ['fake', 'likely fake']
WITH u, count(DISTINCT a.id) AS false_stories
WHERE false_stories >= $min_stories
RETURN u.id AS account, u.handle AS handle, false_stories
ORDER BY false_stories DESC, account LIMIT $limit
