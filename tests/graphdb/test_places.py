import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphdb import places

IDS = st.text("abc", max_size=2)


@pytest.mark.parametrize("worth_a_join", [0, 100])
@given(values=st.lists(st.none() | IDS, max_size=8), among=st.lists(st.none() | IDS, unique=True, max_size=8))
def test_a_place_is_the_index_in_a_list(worth_a_join, values, among):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(places, "_WORTH_A_JOIN", worth_a_join)
        found = places.place_among(pa.array(values, pa.string()), pa.chunked_array([[id] for id in among], pa.string()))
    assert found.tolist() == [among.index(id) if id is not None and id in among else -1 for id in values]
