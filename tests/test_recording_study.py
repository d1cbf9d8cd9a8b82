"""The study of recordings: what it may not see, and that it runs from end to end."""

import json
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from publishers import write_dataset
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from domgen import Dataset, DomgenError, run_study
from domgen.study import engine, recording_study
from domgen.study.plan import Study
from domgen.study.protocols.subjects import LeaveOneSubjectOut, arrange
from domgen.study.recording_study import thinned_and_whole
from domgen.study.registry import ESRAND, Method
from domgen.study.scores import scores_table, where

RECOGNISERS = [method for method in thinned_and_whole() if "recordings" in method.kinds]
QUIET = {"workers": 1, "progress": False}


def people(n=4):
    """Synthetic recordings: 100 rows of each of three activities of `n` subjects."""
    subjects, y = np.divmod(np.arange(n * 300) // 100, 3)
    X = np.random.default_rng(0).normal(size=(len(y), 3)) + np.eye(3)[y] + subjects[:, None] / 4
    names = np.array(["ann", "bob", "cy", "di"])[subjects]
    return Dataset("people", "recordings", pd.DataFrame(X), np.array(list("lrs"))[y], names)


def test_the_held_out_subject_changes_no_model_and_no_choice(tmp_path, monkeypatch):
    methods = [replace(method, settings=method.settings[:2]) for method in RECOGNISERS]
    methods.append(Method("Own", RidgeClassifier(), random=False, all_rows=True))
    real_fit = engine.fit_model
    small = {"steps": 5, "landmarks": 30, "exemplars": 10, "device": "cpu", "verbose": False}

    def without_ann(dataset):
        """What every model trained without Ann says of fixed rows, and the scores of her fold."""
        answers, probe = [], people().X[::40].rename(columns=str)

        def fit_model(estimator, features, X, y, *others):
            model = real_fit(estimator, features, X, y, *others)
            answers.append(joblib.hash([model.decide(probe), X.to_numpy(), y]))
            return model

        monkeypatch.setattr(engine, "fit_model", fit_model)
        study, data = Study(dataset, tmp_path, seeds=range(1), **QUIET), arrange(dataset, 20)
        protocol = LeaveOneSubjectOut(study, data, least_stride=2, folds=1)
        scores = scores_table(engine.run_protocols(data, [(protocol, methods)], small)[0])
        assert not study.failures
        return answers, where(scores, held_out="ann").reset_index(drop=True)

    first = people()
    X, y = first.X.copy(), first.y.copy()
    X.iloc[:300], y[:300] = 1000 * X.iloc[:300].to_numpy()[::-1] - 7, np.roll(y[:300], 130)
    X.iloc[:300:9, 1] = np.nan
    second = replace(first, X=X[50:], y=y[50:], domains=first.domains[50:])
    (models, scores), (other_models, other_scores) = without_ann(first), without_ann(second)

    assert models == other_models and len(models) > 2 * len(methods)
    before, after = (where(table, role="validation") for table in (scores, other_scores))
    assert len(before) and before.to_csv() == after.to_csv()
    before, after = (where(table, role="unseen") for table in (scores, other_scores))
    assert before["settings"].tolist() == after["settings"].tolist()
    assert before["value"].mean() > after["value"].mean() + 0.1


def test_copies_of_training_rows_are_not_scored(tmp_path):
    data = people()
    data.X.iloc[:120] = data.X.iloc[300:420].to_numpy()  # Ann has 120 of Bob's rows
    data.X.iloc[900:] = data.X.iloc[600:900].to_numpy()  # and Di has all of Cy's
    methods = "NearestNeighbour ESRand WindowClassifier"
    results = run_study(
        data, window=20, methods=methods, seeds=1, tune=False, results_dir=tmp_path, **QUIET
    )
    counts = results.scores.groupby(["held_out", "level"])["n"].agg(set).unstack()
    for name in ("ann", "bob"):
        assert counts.loc[name].to_dict() == {"bag": {2}, "row": {180}, "window": {9}}
    assert len(counts) == 2 and "cy, di cannot be tested" in results.report.read_text()


@pytest.mark.parametrize(("full", "windows"), [(False, 3), (True, 6)])
def test_a_very_long_published_set_is_sampled_unless_full(full, windows, tmp_path, monkeypatch):
    monkeypatch.setattr(recording_study, "USUAL_ROWS", 375)
    write_dataset("opportunity", tmp_path)
    results = run_study(
        "opportunity", data_dir=tmp_path, results_dir=tmp_path / "out", full=full, seeds=1,
        methods="NearestCentroid", tune=False, **QUIET,
    )  # fmt: skip
    assert set(where(results.scores, level="window")["n"]) == {windows}
    assert ("uses 1,500 of the 3,000 readings" in results.report.read_text()) != full


@pytest.mark.parametrize("name", ["dsa", "hhar", "opportunity", "pamap2"])
def test_a_publishers_archive_from_end_to_end(name, tmp_path):
    write_dataset(name, tmp_path)
    methods = None if name == "hhar" else "ESRand DICA"
    results = run_study(
        name, data_dir=tmp_path, results_dir=tmp_path / "out", quick=True, seeds=1,
        methods=methods, tune=False, **QUIET,
    )  # fmt: skip
    ours = where(results.scores, method="ESRand", variant="1nn-all-rows", level="bag")
    assert where(ours, metric="accuracy")["value"].mean() > 0.8
    outputs = json.loads((results.report.parent / "manifest.json").read_text())["outputs"]
    assert {"tables/table-1.tex", "tables/ablations.csv", "figures/confusion-1.png"} <= set(outputs)
    assert not results.recommendation and "excerpt" in results.report.read_text()
    if methods is None:
        assert {f"figures/figure-{n}.png" for n in (2, 3, 4)} <= set(outputs)
        assert "cannot be tested on these rows" not in set(results.verdicts["verdict"])
        measured = results.scores.groupby(["method", "variant"])[["level", "metric"]].nunique()
        assert all(measured.loc[m.name, m.variant].tolist() == [3, 2] for m in RECOGNISERS)


def test_a_researchers_own_estimator_on_awkward_recordings(tmp_path):
    data = people()
    data.X.iloc[::7, 0], data.X.iloc[310:345] = np.nan, np.nan
    data.y = np.where((data.domains == "di") & (data.y == "s"), "<b>$only$</b>", data.y)
    own = {"Mine": make_pipeline(StandardScaler(), LogisticRegression())}
    results = run_study(
        data, window=25, methods="DICA", estimators=own, quick=True, results_dir=tmp_path, **QUIET
    )
    page = results.report.read_text()
    assert set(results.summary.index) == {"Mine", "DICA + 1-NN", "DICA + linear SVM"}
    assert results.recommendation.startswith(f"Use {results.summary.index[0]}.")
    assert "Printed" not in page and "<b>$only$" not in page
    mine = where(results.scores, method="Mine", level="window", metric="accuracy")
    assert where(mine, held_out="di")["value"].max() <= 2 / 3 < mine["value"].max()


@pytest.mark.parametrize(
    ("subjects", "selection", "judges"),
    [(2, "source", set()), (3, "source", {"bob"}), (4, "source", {"bob", "cy"})]
    + [(4, "leave-one-domain-out", {"bob", "cy", "di"}), (2, "oracle", {"ann"})],
)
def test_who_chooses_the_settings(subjects, selection, judges, tmp_path):
    study = Study(people(subjects), tmp_path, seeds=range(1), selection=selection, **QUIET)
    method = Method("ESRand", ESRAND, [{"n_components": 5}, {"n_components": 9}])
    data = arrange(study.dataset, 20)
    found, _ = engine.run_protocols(data, [(LeaveOneSubjectOut(study, data), [method])], {})
    scores = scores_table(found)
    assert set(where(scores, role="validation", held_out="ann")["domain"]) == judges
    assert where(scores, role="unseen")["held_out"].nunique() == subjects


@pytest.mark.parametrize(
    ("subjects", "window", "message"),
    [(1, 20, "needs two or more"), (2, None, "need a window"), (2, 0, "window")],
)
def test_mistakes_are_named(subjects, window, message, tmp_path):
    with pytest.raises(DomgenError, match=message):
        run_study(people(subjects), window=window, results_dir=tmp_path, **QUIET)
