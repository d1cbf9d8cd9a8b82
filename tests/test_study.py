"""Whole studies in one process: their files, their science and their treatment of users' text."""

import json
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

from domgen import Dataset, DomgenError, load_dataset, run_study
from domgen.study.engine import Trial, fit_trials
from domgen.study.papers.designs import DESIGNS
from domgen.study.plan import Study, methods_of
from domgen.study.protocols.families import QUICK, Splitter, leave_out, paper_split
from domgen.study.report.flow_report import CRITERIA
from domgen.study.scores import COLUMNS, where
from domgen.study.selection import chosen_scores
from domgen.study.splits import study_rows

SMALL = {"quick": True, "seeds": 1, "workers": 1, "progress": False}


def flows(rows=200):
    return load_dataset("synthetic", max_rows=rows)


def tampered(data, family):
    """`family` with other values, other row numbers, and copies of rows of every other domain."""
    own = data.domains == family
    fake = pd.concat([data.X[own][:150] * 50, data.X[~own][::3]])
    return replace(
        data,
        X=pd.concat([fake, data.X[~own]], ignore_index=True),
        y=np.r_[np.ones(len(fake), dtype=int), data.y[~own]],
        domains=np.r_[[family] * len(fake), data.domains[~own]],
    )


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    return run_study("synthetic", results_dir=tmp_path_factory.mktemp("quick"), **SMALL)


def test_quick_runs_every_method_under_both_protocols(quick):
    scores = pd.read_csv(quick.report.parent / "scores.csv")
    assert list(scores.columns) == COLUMNS and scores["value"].between(0, 1).all()
    assert set(scores["protocol"]) == {"paper", "leave-one-family-out", "sensitivity"}
    for protocol in ("paper", "leave-one-family-out"):
        assert set(where(scores, protocol=protocol)["method"]) == {
            "DMTAE", "MMDAE", "NSAE", "CORAL", "MTLSRED", "PlainNetwork",
            "HistGradientBoostingClassifier", "BenignOnly", "Detector",
        }  # fmt: skip
    assert set(scores["share"].dropna()) == {0, 0.15, 0.25, 0.4}
    assert scores["held_out"].nunique() == 6
    assert not scores.drop(columns=["value", "n"]).duplicated().any()


def test_the_planted_spurious_signal_fools_a_network_until_cross_domains_are_added(quick):
    auroc = where(quick.scores, protocol="paper", method="DMTAE", metric="auroc")
    auroc = auroc.groupby(["domain", "share"])["value"].mean()
    assert auroc["Source A", 0] > 0.99 and auroc["Unseen B", 0] < 0.5 < auroc["Unseen B", 0.4]


def test_the_report_is_whole_labelled_and_self_contained(quick):
    folder = quick.report.parent
    manifest, page = json.loads((folder / "manifest.json").read_bytes()), quick.report.read_text()
    assert all((folder / name).stat().st_size for name in manifest["outputs"])
    figures = {path.stem for path in folder.glob("figures/*.png")}
    assert figures >= {"correlations", "sensitivity", "latents", "curves", "shares", "ranking"}
    assert {path.suffix for path in folder.glob("tables/paper-accuracy.*")} == {
        ".csv",
        ".md",
        ".tex",
    }
    assert manifest["synthetic"] and manifest["seeds"] == [0] and manifest["versions"]["torch"]
    assert "synthetic data" in page.split("<h2")[0] and str(folder) not in page
    assert page.count("src=") == page.count('src="data:') == len(figures)
    assert pd.read_csv(folder / "verdicts.csv")["claim"].str.contains("spurious").any()


def test_an_unseen_family_changes_no_fitted_model():
    def models(data):
        study = Study(data, Path(), published=True, tune=False)
        splitter = Splitter(data, 0, QUICK)
        paper = paper_split(splitter, ["Source A", "Source B"], ["Cross A"], ["Unseen A"], 0.4)
        splits = [paper, leave_out(splitter, "Unseen A")]
        return [
            joblib.hash(list(fit_trials(study_rows(data), trials, {"steps": 10})))
            for method in methods_of(study)
            for trials in [[Trial(method, method.settings[0], split) for split in splits]]
        ]

    data = flows(400)
    before = models(data)
    assert models(tampered(data, "Unseen A")) == before
    changed = [a != b for a, b in zip(models(tampered(data, "Source A")), before, strict=True)]
    assert all(changed)


@pytest.mark.parametrize("kind", ["flows", "table"])
def test_an_unseen_domain_changes_no_validation_score_and_no_choice(kind, tmp_path):
    data = flows(150)
    kept = np.isin(data.domains, ["Benign", "Source A", "Cross A", "Unseen A"])
    data = Dataset("own", kind, data.X[kept], data.y[kept], data.domains[kept])
    if kind == "table":
        data.domains = np.where(data.y == 1, data.domains, np.resize(["Source A", "Cross A"], 900))
    options = {"methods": "MTLSRED", "selection": "leave-one-domain-out", **SMALL}
    before, after = (
        where(run_study(each, results_dir=tmp_path, **options).scores, held_out="Unseen A")
        for each in (data, tampered(data, "Unseen A"))
    )
    validation = [where(each, role="validation").reset_index(drop=True) for each in (before, after)]
    pd.testing.assert_frame_equal(*validation)
    assert set(validation[0]["domain"]) == {"training domains", "Source A", "Cross A"}
    for selection in ("source", "leave-one-domain-out"):
        choices = [set(chosen_scores(s, selection, CRITERIA)["settings"]) for s in (before, after)]
        assert choices[0] == choices[1] and len(choices[0]) == 1
    assert list(where(before, role="unseen")["value"]) != list(where(after, role="unseen")["value"])


def test_later_seeds_repeat_the_setting_that_the_first_seeds_validation_chose(tmp_path):
    options = SMALL | {"seeds": 2, "methods": "BoostedTrees", "results_dir": tmp_path}
    scores = where(run_study(flows(), **options).scores, role="validation", metric="auroc")
    first, second = (where(scores, seed=seed) for seed in (0, 1))
    best = first.loc[first.groupby("held_out")["value"].idxmax()]
    assert len(first) == 2 * len(second) == 12
    assert list(second["settings"]) == list(best["settings"])


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise MemoryError("out of memory")

    def predict(self, X):
        raise AssertionError("never fitted")


def test_a_failed_job_is_named_and_the_rest_are_kept(tmp_path):
    options = {"results_dir": tmp_path, "methods": "BenignOnly", **SMALL}
    with pytest.raises(DomgenError, match="Broken, leave-one-family-out, seed 0.*out of memory"):
        run_study(flows(), estimators={"Broken": Broken()}, **options)
    folder = tmp_path / "synthetic"
    assert set(pd.read_csv(folder / "scores.csv")["method"]) == {"BenignOnly"}
    assert "out of memory" in (folder / "report.html").read_text().split("<h2")[0]


def test_users_names_stay_text_and_their_own_estimator_can_win(tmp_path):
    data = flows()
    names = {
        "Source A": "<script>alert(1)</script>",
        "Cross A": r"$\bad{$ 5% & _x",
        "Cross B": "=1+1",
    }
    data.domains = pd.Series(data.domains).replace(names).to_numpy()
    data.X.iloc[::50, 0], data.X.iloc[::70, 1] = np.inf, np.nan
    own = {"@mine <i>$^$": LogisticRegression()}
    results = run_study(data, results_dir=tmp_path, methods="BenignOnly", estimators=own, **SMALL)
    folder, page = results.report.parent, results.report.read_text()
    assert results.recommendation.startswith("Use @mine <i>$^$.")
    assert "<script>" not in page and "<i>" not in page and "&lt;script&gt;" in page
    assert page.rsplit("<h2", 1)[1].count("Recommendation") == 1
    latex = (folder / "tables/held-out-auroc.tex").read_text()
    assert r"\$\textbackslash{}bad\{\$ 5\% \& \_x" in latex
    for path in folder.rglob("*.csv"):
        cells = pd.read_csv(path, header=None, dtype=str, keep_default_na=False).stack()
        assert not cells.str.startswith(("=", "@")).any(), path.name


def test_thin_and_untestable_families_are_reported_as_such(tmp_path):
    data = flows()
    trained = leave_out(Splitter(data, 0, QUICK), "Cross B").train[-1:]  # a row of Unseen B
    rows = np.r_[0:1030, 1600:1800, trained]  # of Cross A, only 30 rows
    X, domains = data.X.iloc[rows], np.r_[data.domains[rows[:-1]], ["Copy"]]
    own = Dataset("own", "flows", X, data.y[rows], domains)
    results = run_study(own, results_dir=tmp_path, methods="BoostedTrees", tune=False, **SMALL)
    table = pd.read_csv(results.report.parent / "tables/held-out-recall_at_1pct.csv", dtype=str)
    assert table["Cross A"][0].endswith("†") and "†" not in table["Source B"][0]
    assert "Copy" not in table and "Copy cannot be tested" in results.report.read_text()


def test_too_few_benign_rows_for_a_threshold_leaves_the_other_methods(tmp_path):
    options = {"results_dir": tmp_path, "tune": False, **SMALL}
    results = run_study(flows(60), methods="Detector,BoostedTrees", **options)
    assert set(results.scores["method"]) == {"BoostedTrees"}
    assert "Detector could not run" in results.report.read_text()
    with pytest.raises(DomgenError, match="198 distinct benign"):
        run_study(flows(60), methods="Detector", **options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: {"X": data.X.assign(protocol="tcp")}, "'protocol' must hold numbers"),
        (lambda data: {"y": data.domains}, "y = 1 for attacks"),
        (lambda data: {"domains": np.where(data.y, "DoS", "Benign")}, "there is only DoS"),
        (lambda data: {"X": data.X * 0}, "too few distinct rows"),
        (lambda data: {"kind": "table", "domains": data.y * 0}, "2 to 100 domains, not 1"),
        (lambda data: {"name": "../elsewhere"}, "cannot name a folder"),
    ],
)
def test_a_data_set_that_cannot_be_studied_gets_one_clear_line(change, message, tmp_path):
    data = replace(flows(20), **change(flows(20)))
    with pytest.raises(DomgenError, match=message):
        run_study(data, results_dir=tmp_path, methods="BoostedTrees", **SMALL)


def test_a_second_run_removes_its_own_stale_files_and_no_others(tmp_path):
    options = {"results_dir": tmp_path, "methods": "BenignOnly", "tune": False, **SMALL}
    tables = run_study("synthetic", protocols="paper", **options).report.parent / "tables"
    (tables / "notes.md").write_text("mine")
    run_study("synthetic", protocols="leave-one-family-out", **options)
    assert (tables / "notes.md").exists() and not list(tables.glob("paper-*"))


@pytest.mark.parametrize("name", ["ciciomt", "ciciot", "ciciot+ciciomt", "cicids2018"])
def test_real_rows_are_split_without_leaks(name, shared):
    data, design = load_dataset(name, shared / "data"), DESIGNS[name]
    split = paper_split(Splitter(data, 0), design.source, design.cross, design.unseen, 0.4)
    cross = np.isin(data.domains[split.train], design.cross).sum()
    assert cross == round(0.4 * (len(split.train) - cross))
    assert set(data.domains[split.train]) == {"Benign", *design.source, *design.cross}
    test = data.X.iloc[np.concatenate([rows for rows in split.test.values() if data.y[rows].any()])]
    assert data.X.iloc[split.train].merge(test).empty


def test_a_real_report_sets_the_printed_figures_beside_ours(shared, tmp_path):
    results = run_study(
        "ciciot+ciciomt", data_dir=shared / "data", results_dir=tmp_path, methods="DMTAE",
        protocols="paper,sensitivity", tune=False, **SMALL,
    )  # fmt: skip
    folder = results.report.parent
    table = pd.read_csv(folder / "tables/paper-accuracy.csv").set_index(["Method", "Share"])
    assert table.loc[("DMTAE", "25%"), "Unseen: Web"].endswith("[21.38]")
    assert "excerpt" in results.report.read_text().split("<h2")[0]
    assert (folder / "tables/shortcuts.csv").exists()
    files = json.loads((folder / "manifest.json").read_bytes())["files"]
    assert files and all(len(file["sha256"]) == 64 and file["rows"] for file in files)
