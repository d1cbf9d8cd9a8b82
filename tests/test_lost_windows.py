"""Rows whose `windows` were lost are refused, and the ways that the message advises work."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import domgen

# Two activities with one mean. Only the direction of a window's swing tells them apart.
RNG = np.random.default_rng(0)
IDS = np.arange(2400) // 40
Y = IDS % 2
X = RNG.normal(size=(2400, 2)) * (1 + 2 * np.eye(2)[Y])
FOLDS = KFold(3)


@pytest.fixture(
    params=[domgen.WindowClassifier(), domgen.ESRand(50, random_state=0)],
    ids=["classifier", "esrand"],
)
def model(request):
    return clone(request.param)


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def for_fit(model):
    return {"windows": IDS} if isinstance(model, domgen.WindowClassifier) else {}


def test_lost_windows_are_refused(model):
    refused = pytest.raises(ValueError, match="enable_metadata_routing")
    with refused:
        make_pipeline(StandardScaler(), model).fit(X, Y).score(X, Y)
    with refused:
        cross_val_score(model, X, Y, cv=FOLDS, params=for_fit(model), error_score="raise")


@pytest.mark.usefixtures("routing")
def test_a_scorer_that_drops_windows_is_refused(model):
    with pytest.raises(ValueError, match="leave scoring unset"):
        cross_val_score(model, X, Y, params=for_fit(model), scoring="accuracy", error_score="raise")


@pytest.mark.usefixtures("routing")
def test_routing_delivers_windows(model):
    pipeline = make_pipeline(StandardScaler(), model).fit(X, Y, **for_fit(model))
    assert (pipeline.predict(X, windows=IDS) == Y).all()
    assert pipeline.score(X, Y, windows=IDS) == 1
    for each in (model, pipeline):
        assert cross_val_score(each, X, Y, cv=FOLDS, params={"windows": IDS}).min() == 1
    search = GridSearchCV(pipeline, {}, cv=FOLDS).fit(X, Y, windows=IDS)
    assert search.best_score_ == 1


def test_single_rows_on_request(model):
    model.fit(X, Y, **for_fit(model))
    alone = model.predict(X[:80], windows=np.arange(80))
    assert alone.tolist() == [model.predict(row[None])[0] for row in X[:80]]
    assert (model.set_params(single_rows=True).predict(X[:80]) == alone).all()


@pytest.mark.parametrize("task", [{}, {"benign": "0"}])
def test_a_model_without_a_window_labels_single_rows(task, tmp_path):
    table = pd.DataFrame(X + 9 * Y[:, None], columns=["a", "b"]).assign(label=Y)
    table.to_csv(tmp_path / "rows.csv", index=False)
    fitted = domgen.fit(tmp_path / "rows.csv", label="label", method="ESRand", **task)
    rows = table[::200]
    alone = [fitted.decision_function(rows[k : k + 1])[0] for k in range(len(rows))]
    np.testing.assert_allclose(fitted.decision_function(rows), alone, atol=1e-4)
    assert fitted.predict(rows).tolist() == [
        fitted.predict(rows[k : k + 1])[0] for k in range(len(rows))
    ]
