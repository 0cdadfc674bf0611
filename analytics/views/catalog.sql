-- The nodes, with the counts by which lists are sorted. Ids are joined by their hashes, which is several times cheaper.

CREATE TABLE pairs AS SELECT DISTINCT hash(article) AS story_hash, hash("user") AS account_hash FROM _engagements;

CREATE TABLE stories AS
SELECT id AS story, coalesce(title, text[:200], id) AS title, text[:1200] AS text,
       _articles.* EXCLUDE (id, title, text), coalesce(accounts, 0) AS accounts,
       coalesce(verdict, CASE WHEN rumour_probability >= 0.5 THEN 'likely rumour'
                              WHEN rumour_probability < 0.5 THEN 'likely no rumour' END, 'not scored') AS outlook,
       lower(concat_ws(' ', title, text[:200], id, source, event)) AS search
FROM _articles LEFT JOIN (SELECT story_hash, count(*) AS accounts FROM pairs GROUP BY ALL) ON story_hash = hash(id);

CREATE TABLE sources AS
SELECT id AS source, description[:600] AS description, _sources.* EXCLUDE (id, description),
       coalesce(stories, 0) AS stories, lower(concat_ws(' ', id, name)) AS search
FROM _sources LEFT JOIN (SELECT source AS id, count(*) AS stories FROM _articles GROUP BY ALL) USING (id);

CREATE TABLE accounts AS
SELECT id AS account, _users.* EXCLUDE (id), coalesce(stories, 0) AS stories, coalesce(posts, 0) AS posts,
       lower(concat_ws(' ', id, handle)) AS search
FROM _users
LEFT JOIN (SELECT account_hash, count(*) AS stories FROM pairs GROUP BY ALL) ON account_hash = hash(id)
LEFT JOIN (SELECT hash("user") AS author_hash, count(*) AS posts FROM _posts GROUP BY ALL) ON author_hash = hash(id);

CREATE TABLE activity AS
SELECT floor(epoch(created_at) / 60) * 60 AS minute, outlook, count(*) AS engagements
FROM _engagements JOIN stories ON hash(article) = hash(story) WHERE created_at IS NOT NULL GROUP BY ALL;

CREATE TABLE members AS
SELECT account, handle, risk, m.* EXCLUDE ("user") FROM _members m JOIN accounts ON "user" = account;
CREATE TABLE ties AS FROM _ties;
CREATE TABLE cluster_shares AS
SELECT account, handle, s.* EXCLUDE ("user") FROM _cluster_shares s JOIN accounts ON "user" = account;
CREATE TABLE clusters AS
SELECT id AS cluster, _clusters.* EXCLUDE (id), lower(concat_ws(' ', id, names)) AS search
FROM _clusters LEFT JOIN (SELECT cluster AS id, string_agg(concat_ws(' ', account, handle), ' ') AS names
                          FROM members GROUP BY ALL) USING (id);

CREATE TABLE source_links AS
SELECT source, target, 'cites' AS relation, weight FROM _citations
UNION ALL SELECT target, source, 'cited by', weight FROM _citations
UNION ALL SELECT source, target, 'shares audience', max(weight)
          FROM (FROM _audiences UNION ALL SELECT target, source, weight FROM _audiences) GROUP BY ALL;

CREATE TABLE ratings AS FROM _ratings;

DROP TABLE pairs;
