// The outlets that a source cites, and those that cite it.
// $source: the id of a source

MATCH (:Source {id: $source})-[c:CITES]->(other:Source)
RETURN 'cites' AS relation, other.id AS source, c.weight AS weight, other.factuality AS factuality,
       other.factuality_score AS factuality_score
UNION ALL
MATCH (:Source {id: $source})<-[c:CITES]-(other:Source)
RETURN 'cited by' AS relation, other.id AS source, c.weight AS weight, other.factuality AS factuality,
       other.factuality_score AS factuality_score
