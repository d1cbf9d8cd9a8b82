"""`domgen run`, `data`, `audit` and `evaluate`, and the command line as a whole."""

import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

import domgen

SMALL = "--quick --seeds 1 --no-tune --workers 1"


def test_no_arguments_show_the_help_and_a_misspelt_command_its_neighbour(cli, refused):
    assert "calibrate" in cli().out and "download" in cli("data").out
    assert cli("--version").out == f"domgen {domgen.__version__}\n"
    assert "'predict'" in refused("predcit")
    assert "FILE" in refused("fit -o m")


def test_run_writes_the_study_and_says_where(cli, refused):
    options = "--methods BenignOnly --protocols leave-one-family-out --max-rows 200 --results-dir r"
    outcome = cli("run synthetic", SMALL, options)
    assert outcome.out.endswith(f"The report is {Path('r/synthetic/report.html')}\n")
    assert set(pd.read_csv("r/synthetic/scores.csv")["method"]) == {"BenignOnly"}
    assert "unknown method 'Forest'" in refused("run synthetic --methods BenignOnly Forest")
    assert "one too many" in refused("run synthetic dsa")
    assert "ciciomt" in refused("run ciciomnt")
    assert "domgen data download dsa" in refused("run dsa --data-dir nowhere")


def test_data_commands(cli, refused):
    assert all(Path(line).is_file() for line in cli("data example demo").out.splitlines())
    assert Path("demo/tomorrow.csv").is_file()
    assert "missing" in cli("data list --data-dir nowhere").out
    assert "Register" in refused("data download ciciomt --data-dir nowhere")


def test_audit_scores_the_columns_that_fit_leaves_out(cli, kept):
    found = domgen.audit(kept / "flows.csv", label="Label", benign="Benign")
    assert "Dst Port" in found.tables["Columns that alone separate the classes"]["column"].tolist()
    assert cli("audit", kept / "flows.csv", "--label Label --benign Benign").out == f"{found}\n"


def test_audit_finds_the_same_with_a_space_after_each_comma(kept, tmp_path):
    (tmp_path / "padded.csv").write_text((kept / "flows.csv").read_text().replace(",", ", "))
    clean, padded = (
        domgen.audit(file, label="Label", benign="Benign")
        for file in (kept / "flows.csv", tmp_path / "padded.csv")
    )
    assert str(padded) == str(clean)


@pytest.mark.parametrize(
    ("file", "task", "held_out"),
    [
        ("flows.csv", "--label Label --benign Benign", {"DoS", "Scan", "Bot"}),
        ("readings.csv", "--label activity --domain person", {"ann", "bo", "cy"}),
        ("readings.csv", "--label activity --domain person --window 20", {"ann", "bo", "cy"}),
    ],
)
def test_fit_trains_what_evaluate_recommends(cli, kept, file, task, held_out):
    method = "DICA" if "window" in task else "BenignOnly" if "benign" in task else "BoostedTrees"
    outcome = cli("evaluate", kept / file, task, SMALL, "--methods", method)
    folder = Path("results", Path(file).stem)
    assert set(pd.read_csv(folder / "scores.csv")["held_out"].dropna()) == held_out
    assert "Columns left out" in outcome.err and str(folder / "report.html") in outcome.out
    options = outcome.out[outcome.out.index("--method") :].splitlines()[0]
    assert f"Trained {method}" in cli("fit", kept / file, task, "-o m", options).out


def test_evaluate_takes_a_researchers_estimator(cli, kept):
    results = domgen.evaluate(
        kept / "readings.csv", label="activity", domain="person", name="mine", progress=False,
        methods=[], estimators={"Majority": DummyClassifier()}, seeds=1, workers=1,
    )  # fmt: skip
    accuracy = results.scores.query("role == 'unseen' and metric == 'accuracy'")["value"]
    assert accuracy.tolist() == pytest.approx([1 / 3] * 3)
    assert "readings.csv" in json.dumps(json.loads(Path("results/mine/manifest.json").read_bytes()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label Label", "nothing to hold out"),
        ("--label Label --domain @file", "one domain, 'flows'"),
        ("--label Label --benign Benign --skip-label *o*", "one domain, 'Scan'"),
        ("--label Label --benign *", "one class"),
        ("--label Label --domain label", "are the same"),
        ("--label Label --domain protocl", "did you mean 'Protocol'"),
        ("--label Label --benign Benign --methods Forest", "Detector"),
    ],
)
def test_a_mistake_in_evaluate_gets_one_line(refused, kept, options, message):
    assert message in refused("evaluate", kept / "flows.csv", options)
