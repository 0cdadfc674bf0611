"""The one declaration of the graph. Both stores, input validation and the schema page derive from it."""

from graphdb.tables import Column, Table, Type

FORMAT_VERSION = 1

MAX_ID_BYTES = 2_000
"""Neo4j cannot index a key past about 8 kB, and some keys join several ids."""

STANCES = ("support", "deny", "query", "comment", "share")
SENTIMENTS = ("neutral", "negative")
VERACITIES = ("fake", "real", "unverified")
FACTUALITIES = ("low", "mixed", "high")
BIASES = ("left", "center", "right")
POST_KINDS = ("original", "reply", "repost", "quote", "report")
ASPECTS = ("veracity", "factuality", "bias", "account")
ACCOUNT_LABELS = ("malicious", "benign")
SHARE_KINDS = ("repost", "link", "text", "hashtags", "object")
PAIR_STANCES = ("agree", "disagree", "discuss", "unrelated")


def _label(name: str, doc: str, choices: tuple[str, ...] = (), type: Type = "text") -> Column:
    return Column(name, type, doc, "label", choices)


def _result(name: str, type: Type, doc: str, choices: tuple[str, ...] = ()) -> Column:
    return Column(name, type, doc, "result", choices)


def _origin(label: str) -> Column:
    return _label(f"{label}_origin", f"Whether `{label}` was loaded, or resolved from ratings", ("given", "ratings"))


def _stamp(task: str) -> Column:
    return _result(f"{task}_run", "text", f"The `{task}` run that scored this node")


def _link(name: str, table: str, relationship: str, doc: str, *, inbound: bool = False) -> Column:
    return Column(name, doc=doc, refers_to=table, relationship=relationship, inbound=inbound)


def _edges(name: str, relationship: str, doc: str, *columns: Column, computed: bool = False) -> Table:
    key = (columns[0].name, columns[1].name)
    return Table(name, doc, columns, key, relationship=relationship, computed=computed)


def _hidden_links(name: str, node: Column) -> Table:
    doc = f"Inferred, never observed: one of the {node.refers_to} whose text is most like this one's."
    similarity = _result("similarity", "float", "The cosine of their sentence vectors")
    return _edges(name, "RESEMBLES", doc, node, Column("target", refers_to=node.refers_to), similarity, computed=True)


_ID = Column("id", doc="Unique within the label")
_WEIGHT = Column("weight", "float", "The strength of the tie")
_EMBEDDING = _result("embedding", "vector", "The node's vector in the model that last scored the graph")
_USER = Column("user", refers_to="users")
_ARTICLE = Column("article", refers_to="articles")
_SOURCE = Column("source", refers_to="sources")
_CLUSTER = Column("cluster", refers_to="clusters")
_TARGET_SOURCE = Column("target", refers_to="sources")

ARTICLES = Table(
    "articles",
    "Anything whose truth is judged: a linked story or a thread's opening claim.",
    (
        _ID,
        Column("url", doc="The canonical address"),
        Column("title", doc="The headline"),
        Column("text", doc="The body, or the claim itself"),
        Column("image", doc="The content hash of its picture"),
        Column("event", doc="The news event that it belongs to"),
        Column("published_at", "time", "When it first appeared"),
        _link("source", "sources", "PUBLISHED", "The outlet that published it", inbound=True),
        _label("label", "Its judged truth", VERACITIES),
        _origin("label"),
        _label("rumour", "Whether it was unverified when posted", type="bool"),
        _result("fake_probability", "float", "The probability that it is fake"),
        _result("verdict", "text", "That probability in words"),
        _stamp("fake"),
        _result("rumour_probability", "float", "The probability that it was an unverified rumour when posted"),
        _stamp("rumour"),
        _result("predicted_veracity", "text", "The most probable of fake, real and unverified", VERACITIES),
        _result("veracity_probability", "float", "The probability of that class"),
        _stamp("veracity"),
        _result("predicted_rumour_class", "text", "The most probable of non-rumour, true, false and unverified"),
        _result("rumour_class_probability", "float", "The probability of that class"),
        _stamp("rumour_class"),
        _result("cascade_size", "int", "How many posts its threads hold; without posts, how many engagements"),
        _result("cascade_depth", "int", "The longest chain of responses"),
        _result("cascade_breadth", "int", "The most posts at one depth"),
        _result("structural_virality", "float", "The mean number of steps between two posts of one thread"),
        _result("seconds_to_10_accounts", "float", "How long after publication the tenth account engaged"),
        _result("seconds_to_100_accounts", "float", "How long after publication the hundredth account engaged"),
        _stamp("cascade"),
        _result("picture_group", "text", "Shared by the articles whose pictures are the same or nearly so"),
        _stamp("picture"),
        _result("weak_probability", "float", "The probability of fake that a model read in its readers' reports"),
        _result("weak_kept", "bool", "Whether that weak label was kept for training"),
        _stamp("weak"),
        _EMBEDDING,
    ),
    label="Article",
)

SOURCES = Table(
    "sources",
    "A news outlet. When derived from a link, its id is the canonical domain.",
    (
        _ID,
        Column("name", doc="What it calls itself"),
        Column("description", doc="Its home or about page"),
        Column("wikipedia", doc="The text of its Wikipedia page"),
        _label("factuality", "Its rated factuality", FACTUALITIES),
        _origin("factuality"),
        _label("bias", "Its rated political leaning", BIASES),
        _origin("bias"),
        _result("factuality_score", "float", "From 0 (low factuality) to 1 (high)"),
        _result("predicted_factuality", "text", "The most probable factuality, or `unknown`"),
        *(_result(f"{name}_probability", "float", f"The probability of {name} factuality") for name in FACTUALITIES),
        _result("factuality_channels", "texts", "The kinds of evidence behind the factuality"),
        _result("factuality_evidence", "int", "How many articles, items, vectors and links that evidence holds"),
        _stamp("factuality"),
        _result("predicted_bias", "text", "The most probable political leaning, or `unknown`"),
        *(_result(f"{name}_probability", "float", f"The probability that it leans {name}") for name in BIASES),
        _result("bias_channels", "texts", "The kinds of evidence behind the leaning"),
        _stamp("bias"),
        _EMBEDDING,
    ),
    label="Source",
)

USERS = Table(
    "users",
    "An account on a platform.",
    (
        _ID,
        Column("handle", doc="Its public name"),
        Column("description", doc="Its profile text"),
        Column("created_at", "time", "When it was opened"),
        Column("followers", "int", "Its number of followers"),
        Column("verified", "bool", "Whether the platform verified it"),
        _label("label", "A reviewer's finding", ACCOUNT_LABELS),
        _origin("label"),
        _result("risk", "float", "From 0 to 1: how much the account deserves a review"),
        _result("reasons", "texts", "Why, in plain words"),
        _stamp("account"),
        _result("community", "int", "The community that it belongs to; 1 is the largest"),
        _result("community_one_sidedness", "float", "From 0 (its community splits on stories) to 1 (it agrees)"),
        _stamp("community"),
        _EMBEDDING,
    ),
    label="User",
)

POSTS = Table(
    "posts",
    "A message. One without a `kind` is a stub: another post points at it, but it was not loaded.",
    (
        _ID,
        Column("kind", doc="A `report` is a reader's complaint", choices=POST_KINDS),
        Column("text", doc="What it says"),
        Column("created_at", "time", "When it was posted"),
        Column("urls", "texts", "Its links, as posted"),
        Column("hashtags", "texts", "Its hashtags"),
        Column("objects", "texts", "Other things that it shares"),
        _link("user", "users", "POSTED", "Its author", inbound=True),
        _link("reply_to", "posts", "REPLIES_TO", "The post that it answers"),
        _link("repost_of", "posts", "REPOSTS", "The post that it passes on"),
        _link("quote_of", "posts", "QUOTES", "The post that it quotes"),
        _link("via", "posts", "SEEN_THROUGH", "The repost through which a repost's author saw the post"),
        _label("stance", "Its given stance towards the story", STANCES),
        _result("predicted_stance", "text", "The stance that a model read in it", STANCES),
        _result("predicted_sentiment", "text", "The tone of its support", SENTIMENTS),
        _result("stance_basis", "int", "A digest of the texts from which its stance was read"),
        _stamp("stance"),
    ),
    label="Post",
)

RATINGS = Table(
    "ratings",
    "One rater's judgement of an article, a source or an account, keyed by its content.",
    (
        _ID,
        Column("rater", doc="Who judged"),
        Column("aspect", doc="What was judged; `other` never becomes a label", choices=(*ASPECTS, "other")),
        Column("value", doc="The judgement in the schema's words, where it maps to them"),
        Column("original", doc="The judgement in the rater's words"),
        Column("rated_at", "time", "When it was made"),
        Column("url", doc="Where it was published"),
        Column("subject", doc="What was judged, as the rater named it"),
        Column("claim", doc="The claim that a fact-check examined"),
        Column("status", doc="For a Community Note, what its readers made of it"),
        _link("article", "articles", "RATES", "The article judged"),
        _link("source", "sources", "RATES", "The source judged"),
        _link("user", "users", "RATES", "The account judged"),
    ),
    label="Rating",
)

RUNS = Table(
    "runs",
    "A finished training or scoring run. For each task and kind, the highest `number` is the active one.",
    (
        _ID,
        Column("number", "int", "Its place in the order of runs"),
        Column("kind", doc="What it did", choices=("train", "score")),
        Column("task", doc="The question that it answered"),
        Column("model", doc="The method that it used"),
        Column("model_run", doc="The training run whose model it applied"),
        Column("created_at", "time", "When it finished"),
        Column("data_version", "int", "The version of the data that it saw"),
        Column("settings", doc="Its settings, as JSON"),
        Column("metrics", doc="What it measured, as JSON"),
    ),
    label="Run",
    computed=True,
)

CLUSTERS = Table(
    "clusters",
    "Accounts that share the same things at the same moments more often than chance allows.",
    (
        _ID,
        _result("rank", "int", "Its place among the clusters, from 1"),
        _result("size", "int", "Its number of accounts"),
        _result("score", "float", "The evidence against chance, in powers of ten"),
        _result("bursts", "int", "How often its accounts shared something together"),
        _result("kinds", "texts", "What they shared: repost, link, text, hashtags or object"),
        _result("seconds", "float", "The median length of a burst"),
        _result("first_at", "time", "When its first burst began"),
        _result("last_at", "time", "When its last burst ended"),
    ),
    label="Cluster",
    computed=True,
)

ENGAGEMENTS = Table(
    "engagements",
    "The stance edge: an account's reaction to an article. An account can engage more than once.",
    (
        _USER,
        _ARTICLE,
        Column("key", doc="The post's id or, without a post, a digest of stance, sentiment and time"),
        Column("stance", doc="`share` passes it on without opinion; empty means unknown", choices=STANCES),
        Column("sentiment", doc="The tone of a `support`", choices=SENTIMENTS),
        Column("created_at", "time", "When it happened"),
        Column("delay", "float", "Seconds after the article's publication"),
        Column("post_id", doc="The post that it stands for"),
        Column("origin", doc="Whether it was loaded, or derived from posts", choices=("given", "derived")),
        Column("stance_origin", doc="Where the stance came from", choices=("given", "predicted")),
    ),
    key=("user", "article", "key"),
    relationship="ENGAGED",
)

ABOUT = _edges(
    "about", "ABOUT", "A post links to, opens or names an article.", Column("post", refers_to="posts"), _ARTICLE
)
FOLLOWS = _edges("follows", "FOLLOWS", "An account follows another.", _USER, Column("target", refers_to="users"))
SOURCE_FOLLOWS = _edges("source_follows", "FOLLOWS", "An account follows an outlet.", _USER, _TARGET_SOURCE)
CITATIONS = _edges("citations", "CITES", "An outlet links to another.", _SOURCE, _TARGET_SOURCE, _WEIGHT)
AUDIENCES = _edges("audiences", "SHARES_AUDIENCE", "Two outlets share readers.", _SOURCE, _TARGET_SOURCE, _WEIGHT)

MEMBERS = _edges(
    "members",
    "MEMBER_OF",
    "An account belongs to a cluster.",
    _USER,
    _CLUSTER,
    _result("bursts", "int", "The bursts in which it took part"),
    _result("score", "float", "The evidence that it belongs, in powers of ten"),
    computed=True,
)

CLUSTER_SHARES = Table(
    "cluster_shares",
    "One of the synchronised shares that tie an account to a cluster.",
    (
        _USER,
        _CLUSTER,
        _result("burst", "int", "The burst's place in the cluster's timeline, from 1"),
        _result("kind", "text", "What was shared", SHARE_KINDS),
        _result("item", "text", "The reposted post's id, the link, the text, the hashtags or the object"),
        _result("post_id", "text", "The account's own post, if it is in the graph"),
        _result("created_at", "time", "When it was shared"),
    ),
    key=("user", "cluster", "burst"),
    relationship="SHARED_IN",
    computed=True,
)

TIES = Table(
    "ties",
    "Two accounts of a cluster acted together. Each account's strongest ties are kept.",
    (
        _USER,
        Column("target", refers_to="users"),
        _result("cluster", "text", "The cluster's id"),
        _result("bursts", "int", "The bursts in which both took part"),
    ),
    key=("user", "target", "cluster"),
    relationship="ACTS_WITH",
    computed=True,
)

ARTICLE_LINKS = _hidden_links("article_links", _ARTICLE)
POST_LINKS = _hidden_links("post_links", Column("post", refers_to="posts"))
USER_LINKS = _hidden_links("user_links", _USER)

SPLITS = Table(
    "splits",
    "A data set's own division into training, validation and test items.",
    (
        Column("scheme", doc="The name of the division"),
        Column("fold", "int", "The fold, from 0"),
        Column("item", doc="The id of an article, source, post or pair"),
        Column("part", doc="The item's part in that fold", choices=("train", "validation", "test")),
    ),
    key=("scheme", "fold", "item"),
)

WORDINGS = Table(
    "wordings",
    "What a rater's words mean, where the built-in mapping is to be extended or overruled.",
    (
        Column("aspect", doc="What the words judge", choices=ASPECTS),
        Column("original", doc="The rater's words"),
        Column(
            "value",
            doc="The label that they stand for, or `neither`",
            choices=(*VERACITIES, *FACTUALITIES, *BIASES, *ACCOUNT_LABELS, "neither"),
        ),
    ),
    key=("aspect", "original"),
)

DELETIONS = Table(
    "deletions",
    "Posts that a platform reported as deleted, so that no older file brings them back.",
    (Column("digest", doc="The MD5 of the post's id, which may spell out its author"),),
    key=("digest",),
)

FEATURES = Table(
    "features",
    "Vectors computed elsewhere.",
    (
        Column("node", doc="The id of an article, source or account"),
        Column("channel", doc="What the vector describes"),
        Column("vector", "vector", "The numbers; one length for each channel"),
    ),
    key=("node", "channel"),
)

SOURCE_ITEMS = Table(
    "source_items",
    "Raw material about an outlet, such as its videos or its followers' profiles, keyed by content.",
    (
        _ID,
        _SOURCE,
        Column("channel", doc="The kind of material"),
        Column("text", doc="Its words"),
        Column("media", doc="The content hash of its audio"),
        Column("numbers", "vector", "Its counts or shares"),
    ),
)

PAIRS = Table(
    "pairs",
    "A headline to be judged against an article's body.",
    (
        _ID,
        Column("headline", doc="The claim"),
        Column("body", doc="The text that may bear on it"),
        _label("stance", "The body's given stance towards the headline", PAIR_STANCES),
        _result("predicted_stance", "text", "The stance that a model read in the body", PAIR_STANCES),
        _stamp("pair"),
    ),
)

ATTENTION = Table(
    "attention",
    "The few engagements that weighed most in each article's `fake_probability`.",
    (
        _ARTICLE,
        _result("place", "int", "Its rank within the article, from 1"),
        _USER,
        _result("post_id", "text", "The post that it stands for"),
        _result("stance", "text", "Its stance", STANCES),
        _result("delay", "float", "Seconds after the article's publication"),
        _result("weight", "float", "Its share of the model's attention"),
    ),
    key=("article", "place"),
    computed=True,
)

FILES = Table(
    "files",
    "Model files under their run, and media under their content hash, in chunks.",
    (
        Column("owner", doc="A run's id, or a content hash"),
        Column("name", doc="The file's name"),
        Column("part", "int", "The chunk's place in the file"),
        Column("data", "bytes", "The chunk"),
    ),
    key=("owner", "name", "part"),
    computed=True,
)

WATCHERS = Table(
    "watchers",
    "The tasks that have dealt with all their items, and are told of each one that changes.",
    (Column("task", doc="The task's name"), Column("items", doc="What it judges", choices=("posts", "articles"))),
    key=("task",),
    computed=True,
)

PENDING = Table(
    "pending",
    "The posts and articles that have changed since a watching task dealt with them.",
    (Column("task", doc="The task's name"), Column("id", doc="The id of a post or an article")),
    key=("task", "id"),
    computed=True,
)

# Each table follows those that it refers to.
TABLES = {
    table.name: table
    for table in (
        *(SOURCES, ARTICLES, USERS, POSTS, RATINGS, RUNS, CLUSTERS),
        *(ENGAGEMENTS, ABOUT, FOLLOWS, SOURCE_FOLLOWS, CITATIONS, AUDIENCES, MEMBERS, CLUSTER_SHARES, TIES),
        *(ARTICLE_LINKS, POST_LINKS, USER_LINKS),
        *(SPLITS, WORDINGS, DELETIONS, FEATURES, SOURCE_ITEMS, PAIRS, ATTENTION, FILES, WATCHERS, PENDING),
    )
}
NODE_TABLES = [table for table in TABLES.values() if table.label]
RELATIONSHIPS = [relationship for table in TABLES.values() for relationship in table.relationships()]
