-- The graph arranged for pages. Nodes are numbered, and rows are sorted by the number that pages look them up by.

CREATE TABLE story_numbers AS SELECT id, (row_number() OVER (ORDER BY id))::INT AS n FROM _articles;
CREATE TABLE account_numbers AS SELECT id, (row_number() OVER (ORDER BY id))::INT AS n FROM _users;

CREATE TABLE edges AS
SELECT s.n AS story_n, a.n AS account_n, coalesce(stance, 'unknown') AS stance, e.created_at, post_id,
       stance_origin = 'predicted' AS predicted,
       coalesce(delay, epoch(e.created_at) - epoch(coalesce(published_at, first_at))) AS delay
FROM _engagements e
JOIN story_numbers s ON e.article = s.id
JOIN account_numbers a ON e."user" = a.id
JOIN _articles ON e.article = _articles.id
JOIN (SELECT article, min(created_at) AS first_at FROM _engagements GROUP BY ALL) USING (article)
ORDER BY story_n;

CREATE TABLE stories AS
SELECT n, id AS story, coalesce(title, text[:200], id) AS title, text[:1200] AS text,
       _articles.* EXCLUDE (id, title, text), coalesce(accounts, 0) AS accounts,
       coalesce(verdict, CASE WHEN rumour_probability >= 0.5 THEN 'likely rumour'
                              WHEN rumour_probability < 0.5 THEN 'likely no rumour' END, 'not scored') AS outlook,
       lower(concat_ws(' ', title, text[:200], id, source, event)) AS search
FROM _articles JOIN story_numbers USING (id)
LEFT JOIN (SELECT story_n AS n, count(DISTINCT account_n) AS accounts FROM edges GROUP BY ALL) USING (n)
ORDER BY n;

CREATE TABLE sources AS
SELECT id AS source, description[:600] AS description, _sources.* EXCLUDE (id, description, wikipedia),
       coalesce(stories, 0) AS stories, lower(concat_ws(' ', id, name)) AS search
FROM _sources LEFT JOIN (SELECT source AS id, count(*) AS stories FROM _articles GROUP BY ALL) USING (id)
ORDER BY id;

CREATE TABLE posts AS
SELECT n AS account_n, p.id AS post, p.kind, coalesce(p.text, reposted.text)[:600] AS text, p.created_at
FROM _posts p JOIN account_numbers ON p."user" = account_numbers.id
LEFT JOIN _posts reposted ON p.repost_of = reposted.id
ORDER BY n;

CREATE TABLE accounts AS
SELECT n, id AS account, _users.* EXCLUDE (id), coalesce(stories, 0) AS stories, coalesce(posts, 0) AS posts,
       lower(concat_ws(' ', id, handle)) AS search
FROM _users JOIN account_numbers USING (id)
LEFT JOIN (SELECT account_n AS n, count(DISTINCT story_n) AS stories FROM edges GROUP BY ALL) USING (n)
LEFT JOIN (SELECT account_n AS n, count(*) AS posts FROM posts GROUP BY ALL) USING (n)
ORDER BY n;

CREATE TABLE members AS
SELECT account, handle, risk, m.* EXCLUDE ("user") FROM _members m JOIN accounts ON "user" = account;
CREATE TABLE ties AS FROM _ties;
CREATE TABLE cluster_shares AS
SELECT account, handle, s.* EXCLUDE ("user"), coalesce(p.text, reposted.text)[:600] AS text
FROM _cluster_shares s JOIN accounts ON s."user" = account
LEFT JOIN _posts p ON s.post_id = p.id
LEFT JOIN _posts reposted ON s.item = reposted.id;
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

CREATE TABLE attention AS
SELECT s.n AS story_n, a.place, account, handle, a.stance, delay, weight, p.kind, p.text
FROM _attention a JOIN story_numbers s ON article = s.id JOIN accounts ON a."user" = account
LEFT JOIN posts p ON post_id = p.post
ORDER BY story_n;

-- A post has more below it than any of its responses has, so those that are kept include their ancestors.
CREATE TABLE cascades AS
WITH nodes AS (
    SELECT s.n AS story_n, place AS node, nullif(parent, place) AS parent, below, p.kind, p.text, p."user",
           coalesce(e.stance, 'unknown') AS stance, e.delay
    FROM _trees JOIN story_numbers s ON article = s.id JOIN _posts p USING (place)
    LEFT JOIN edges e ON e.story_n = s.n AND e.post_id = p.id
    UNION ALL
    SELECT story_n, -1 - edges.rowid, NULL, 1, NULL, NULL, id, stance, delay
    FROM edges JOIN account_numbers ON account_n = n WHERE post_id IS NULL
), ranked AS (
    SELECT *, count(*) OVER (PARTITION BY story_n) AS total,
           row_number() OVER (PARTITION BY story_n ORDER BY below DESC, kind = 'repost', hash("user", delay)) AS rank
    FROM nodes
)
SELECT story_n, node, parent, below, kind, text[:280] AS text, account, handle, stance, delay, total
FROM ranked LEFT JOIN accounts ON "user" = account
WHERE rank <= getvariable('drawn_posts')
ORDER BY story_n, delay;

DROP TABLE story_numbers;
DROP TABLE account_numbers;
