// What a cluster's accounts shared together, burst by burst.
// $cluster: the id of a cluster
// $limit = 100: the most rows to return

MATCH (:User)-[s:SHARED_IN]->(:Cluster {id: $cluster})
RETURN s.burst AS burst, s.kind AS kind, s.item AS item, count(*) AS accounts,
       min(s.created_at) AS first_at, max(s.created_at) AS last_at
ORDER BY burst, kind, item LIMIT $limit
