// A story's engagements by stance, in steps of time after its publication.
// $story: the id of an article
// $hours = 1.0: the length of a step

MATCH (:User)-[e:ENGAGED]->(:Article {id: $story})
WHERE e.delay IS NOT NULL
RETURN floor(e.delay / 3600 / $hours) * $hours AS hour, coalesce(e.stance, 'unknown') AS stance, count(*) AS engagements
ORDER BY hour, stance
