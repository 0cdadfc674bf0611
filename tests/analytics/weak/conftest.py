import shutil

import numpy as np
import pandas as pd
import pytest

from newsgraph import Workspace

COMPLAINTS = (
    ["too many adverts", "the picture is mine", "rude comments below", "spelling is poor"],
    ["this is a hoax", "made up, police deny it", "false rumour again", "debunked last week"],
)
STORIES, EARLY = 160, 80


@pytest.fixture(scope="session")
def stories():
    """Each class has one set of topics in the labelled period and another afterwards. Only complaints stay the same."""
    random, number = np.random.default_rng(0), np.arange(STORIES)
    words = np.array(["".join(random.choice(list("bcdfghklmnprstaeiou"), 6)) for _ in range(48)]).reshape(2, 2, 12)
    fake = random.permutation(number % 2)
    return pd.DataFrame(
        {
            "id": [f"s{each:03}" for each in number],
            "title": [" ".join(random.choice(words[int(each >= EARLY), fake[each]], 5)) for each in number],
            "published_at": pd.Timestamp("2024-01-01 09:30:15") + pd.to_timedelta(number, "D"),
            "label": np.where(fake, "fake", "real"),
        }
    )


@pytest.fixture(scope="session")
def reported_files(stories, tmp_path_factory):
    """The early stories are labelled, and all but the last 20 have reports."""
    folder, random = tmp_path_factory.mktemp("reported"), np.random.default_rng(1)
    stories.assign(label=stories["label"][:EARLY]).to_csv(folder / "articles.csv", index=False)
    reports = [
        {"article": story.id, "text": text, "user": f"{story.id}-{place}", "created_at": story.published_at}
        for story in stories[:-20].itertuples()
        for place, text in enumerate(random.choice(COMPLAINTS[story.label == "fake"], 2))
    ]
    pd.DataFrame(reports).to_csv(folder / "reports.csv", index=False)
    return folder


@pytest.fixture(scope="session")
def reported_folder(reported_files, tmp_path_factory):
    with Workspace(folder := tmp_path_factory.mktemp("loaded") / "db") as workspace:
        workspace.ingest(reported_files)
    return folder


@pytest.fixture
def reported(reported_folder, tmp_path):
    with Workspace(shutil.copytree(reported_folder, tmp_path / "reported")) as workspace:
        yield workspace
