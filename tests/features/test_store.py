import pickle

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmf_hfn.features.inputs import Workspace
from mmf_hfn.features.store import KEY, FeatureStore
from mmf_hfn.utils.files import content_key


class Encoder:
    """Item n has n % 4 rows, all equal to n."""

    def __init__(self, fail_at=None):
        self.seen, self.fail_at = [], fail_at

    def __call__(self, items):
        for position, item in enumerate(items):
            if item == self.fail_at:
                raise KeyboardInterrupt
            self.seen.append(item)
            yield [position], [torch.full((item % 4, 3), float(item))]


def fetch(cache, items, encoder, recipe="a", share=(0, 1)):
    keys = np.array([content_key(b"%d" % item) for item in items], KEY)
    return FeatureStore(Workspace(cache, torch.device("cpu"), share), "test", recipe, 3, torch.bfloat16).fetch(
        keys, lambda: items, encoder, "Encoding"
    )


def assert_holds(ragged, items):
    values, mask = ragged.padded()
    assert mask.sum(dim=1).tolist() == [item % 4 for item in items]
    assert values[mask][:, 0].tolist() == [item for item in items for _ in range(item % 4)]


def test_a_process_starts_on_its_own_share_and_takes_over_what_is_left(tmp_path):
    items, second, first = [*range(10)], Encoder(fail_at=0), Encoder()
    with pytest.raises(KeyboardInterrupt):
        fetch(tmp_path, items, second, share=(1, 2))
    assert_holds(fetch(tmp_path, items, first, share=(0, 2)), items)
    assert (first.seen, second.seen) == (items[:5], items[5:])


@given(requests=st.lists(st.lists(st.integers(0, 30), min_size=1, max_size=12), min_size=1, max_size=3))
def test_each_item_is_encoded_once_and_comes_back_in_order(tmp_path_factory, requests):
    cache, encoder = tmp_path_factory.mktemp("store"), Encoder()
    for items in requests:
        assert_holds(fetch(cache, items, encoder), items)
    assert sorted(encoder.seen) == sorted({item for items in requests for item in items})


def test_another_recipe_shares_nothing(tmp_path):
    encoder = Encoder()
    fetch(tmp_path, [1], encoder)
    fetch(tmp_path, [1], encoder, recipe="b")
    assert encoder.seen == [1, 1]


def test_it_resumes_past_a_half_written_tail(tmp_path):
    items = [1, 2, 3, 5, 6]
    with pytest.raises(KeyboardInterrupt):
        fetch(tmp_path, items, Encoder(fail_at=5))
    for file in tmp_path.glob("features/test-*/*"):
        file.write_bytes(file.read_bytes() + b"\xff" * 13)
    encoder = Encoder()
    assert_holds(fetch(tmp_path, items, encoder), items)
    assert encoder.seen == [5, 6]


def test_a_store_that_lost_its_values_is_not_trusted(tmp_path):
    fetch(tmp_path, [1, 2, 3], Encoder())
    [values] = tmp_path.glob("features/test-*/values")
    values.write_bytes(values.read_bytes()[:8])
    assert_holds(fetch(tmp_path, [7, 1, 2, 3], Encoder()), [7, 1, 2, 3])


def test_pickling_does_not_copy_the_map(tmp_path):
    keys = np.array([content_key(b"")], KEY)
    store = FeatureStore(Workspace(tmp_path, torch.device("cpu")), "test", "", 1000, torch.float32)
    ragged = store.fetch(keys, lambda: [0], lambda items: [([0], [torch.ones(1000, 1000)])], "")
    ragged.padded()
    pickled = pickle.dumps(ragged)
    assert len(pickled) < 5000
    assert pickle.loads(pickled).padded()[0].sum() == 1e6
