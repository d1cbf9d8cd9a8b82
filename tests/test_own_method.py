"""A method that is defined outside the package needs one class and one registry entry."""

import numpy as np
import pytest
from sklearn.cluster import KMeans

import domgen
from domgen.study import registry
from domgen.study.scores import where


class Sparse(domgen.CORAL):
    def _penalty(self, parameters, batch, z, rebuilt, settings):
        return z.abs().mean((1, 2))


SPARSE = domgen.Method("Sparse", Sparse(steps=60), registry.grid(beta=[0.1, 50]), stacked=True)


@pytest.fixture(autouse=True)
def registered():
    before = list(registry.METHODS)
    domgen.register(SPARSE)
    yield
    registry.METHODS[:] = before


def test_it_is_tuned_and_ranked_in_a_study_by_its_name(tmp_path):
    options = {"protocols": "leave-one-family-out", "seeds": 1, "max_rows": 200, "progress": False}
    results = domgen.run_study(
        "shortcut", methods="sparse", results_dir=tmp_path, workers=1, **options
    )
    assert list(results.summary.index) == ["Sparse"]
    validated = where(results.scores, role="validation", metric="accuracy")
    accuracy = validated.groupby("settings")["value"].mean()
    assert accuracy['{"beta": 0.1}'] > 0.8 and accuracy['{"beta": 50}'] < 0.7


def test_it_is_trained_saved_and_opened(tmp_path):
    data = domgen.load_dataset("shortcut", max_rows=500)
    table = data.X.assign(label=data.domains)
    table.to_csv(tmp_path / "flows.csv", index=False)
    path, task = tmp_path / "sparse.model", {"label": "label", "benign": "Benign"}
    model = domgen.fit(
        tmp_path / "flows.csv",
        method="Sparse",
        settings={"beta": 0.1, "steps": 300},
        output=path,
        **task,
    )
    opened = domgen.load(path)
    assert isinstance(opened.estimator.classifier_, Sparse)
    np.testing.assert_array_equal(opened.decision_function(table), model.decision_function(table))
    assert (opened.predict(table[data.domains == "Source A"], check=False) == "Attack").mean() > 0.8

    registry.METHODS.remove(SPARSE)
    with pytest.raises(domgen.DomgenError, match="Sparse is not among the estimators"):
        domgen.load(path)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (domgen.Method("CORAL", Sparse()), "another name"),
        (domgen.Method("Mine", KMeans()), "classifier"),
    ],
)
def test_a_wrong_entry_is_refused(method, message):
    with pytest.raises(domgen.DomgenError, match=message):
        domgen.register(method)
