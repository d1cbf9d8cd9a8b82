"""Model files give back what was saved, and refuse anything else."""

import pickle

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sklearn.linear_model import LogisticRegression

from domgen import DomgenError, load, save
from domgen.app import model_file
from domgen.methods.scaling import Scaler

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

DTYPES = st.one_of(
    arrays.boolean_dtypes(),
    arrays.integer_dtypes(),
    arrays.unsigned_integer_dtypes(),
    arrays.floating_dtypes(),
    arrays.unicode_string_dtypes(),
    arrays.byte_string_dtypes(),
    arrays.datetime64_dtypes(),
)
ARRAYS = arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3))
PLAIN = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.binary(), st.dates()
)
VALUES = st.recursive(
    PLAIN
    | ARRAYS
    | ARRAYS.map(np.transpose)
    | arrays.from_dtype(np.dtype("float32")).map(np.float32)
    | st.lists(PLAIN).map(lambda items: np.array(items, dtype=object)),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(st.just("type") | st.text(), inner)
    ),
    max_leaves=5,
)


def assert_same(a, b):
    assert type(a) is type(b)
    if isinstance(a, np.ndarray):
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        assert repr(a.tolist()) == repr(b.tolist())
    elif isinstance(a, dict):
        assert_same(list(a.items()), list(b.items()))
    elif isinstance(a, list | tuple):
        for pair in zip(a, b, strict=True):
            assert_same(*pair)
    else:
        assert repr(a) == repr(b)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "scaler.model"


def scaler():
    return Scaler().fit(np.arange(6.0).reshape(3, 2))


@seeded
@given(value=VALUES)
def test_any_fitted_value_comes_back(path, value):
    model = scaler()
    model.value_ = value
    save(model, path)
    assert_same(load(path).value_, value)


@seeded
@given(data=st.data())
def test_any_cut_or_changed_byte_is_refused(path, data):
    save(scaler(), path)
    content = bytearray(path.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    if data.draw(st.booleans()):
        del content[place:]
    else:
        content[place] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content)
    with pytest.raises(DomgenError, match="damaged|upgrade"):
        load(path)


def test_the_same_model_gives_the_same_plain_safetensors_file(tmp_path):
    save(scaler(), tmp_path / "a")
    save(load(tmp_path / "a"), tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert b'"class": "Scaler"' in safetensors.numpy.load_file(tmp_path / "a")["document"].tobytes()


def test_loaded_arrays_can_be_updated(path):
    save(scaler(), path)
    assert load(path).mean_.flags.writeable


def test_a_pickle_is_not_opened(path):
    path.write_bytes(pickle.dumps(scaler()))
    with pytest.raises(DomgenError, match="not a domgen model file"):
        load(path)


def test_a_class_from_a_later_release_is_named(path, monkeypatch):
    save(scaler(), path)
    monkeypatch.delitem(model_file.PARTS, "Scaler")
    with pytest.raises(DomgenError, match="upgrade it: Scaler"):
        load(path)


def test_a_refused_model_leaves_the_old_file(path):
    save(scaler(), path)
    before = path.read_bytes()
    with pytest.raises(DomgenError, match="cannot store a sklearn"):
        save(LogisticRegression().fit([[0], [1]], [0, 1]), path)
    assert path.read_bytes() == before
