"""The FANG paper's analyses, repeated on the user's own graph. Each gives a table and a plot, and writes nothing."""

# By name: a function of a `setup.Setup` that returns a `setup.Finding`. Each is imported only when it is run.
STUDIES = {
    "baselines": "analytics.studies.comparisons:baselines",
    "ablations": "analytics.studies.comparisons:ablations",
    "labels": "analytics.studies.scarce_labels:scarce_labels",
    "attention": "analytics.studies.attention:attention",
    "embeddings": "analytics.studies.embeddings:embeddings",
    "sources": "analytics.studies.source_transfer:source_transfer",
}
