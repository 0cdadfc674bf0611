import pyarrow as pa

from analytics.detection.article_tasks import FAKE, RUMOUR, VERACITY


def test_each_task_reads_its_own_labels(any_store):
    columns = {"id": list("abcd"), "label": ["fake", "real", "unverified", None], "rumour": [None, False, True, None]}
    any_store.upsert("articles", pa.table(columns))
    found = [task.labels(any_store).sort_by("id").to_pydict() for task in (FAKE, VERACITY, RUMOUR)]
    assert found == [
        {"id": ["a", "b"], "label": ["fake", "real"]},
        {"id": ["a", "b", "c"], "label": ["fake", "real", "unverified"]},
        {"id": ["b", "c"], "label": ["non-rumour", "rumour"]},
    ]
