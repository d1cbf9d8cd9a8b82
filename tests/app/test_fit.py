"""`domgen fit`: what it learns from, what it leaves out, and what it refuses."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import kstest

import domgen
from domgen.data.ingest.gather import gather
from domgen.data.ingest.roles import Roles
from domgen.data.ingest.sampling import open_tables

DETECT = "--label Label --benign Benign --method UndoBias -o m"
NUMBERS = ["Flow Byts/s", "Tot Fwd Pkts", "Idle Mean"]


def test_giveaways_are_left_out_and_named(cli, make_flows):
    flows = make_flows()
    flows.assign(is_bad=(flows["Label"] != "Benign") * 1, tool=flows["Label"] + " kit").to_csv(
        "a.csv"
    )
    printed = cli("fit a.csv", DETECT).out
    model = domgen.load("m")
    assert model.features.names == [*NUMBERS, "Protocol=tcp", "Protocol=udp"]
    left_out = model.provenance["columns_left_out"]
    assert {"Src IP", "Dst Port", "Timestamp", "is_bad", "tool"} < set(left_out)
    assert all(f"{name}: {cause}" in printed for name, cause in left_out.items())
    digest = hashlib.sha256(Path("a.csv").read_bytes()).hexdigest()
    assert model.provenance["files"] == [{"name": "a.csv", "sha256": digest, "rows": 900}]


def test_use_and_ignore(cli, kept):
    cli("fit", kept / "flows.csv", DETECT, "--ignore * --use dst_port,idle*")
    assert domgen.load("m").features.names == ["Idle Mean", "Dst Port"]


def test_the_cic_shortcuts_are_left_out(cli, shared, tmp_path):
    spoofing = shared / "formats/ciciomt-45/ARP_Spoofing_test.pcap.csv"
    printed = cli(
        "fit", spoofing, "--label @file --benign ARP_Spoofing --method BenignOnly -o m"
    ).out
    assert len(domgen.load("m").features.names) == 42 and "IAT: holds the date" in printed


def test_spellings_of_a_label_are_one_class_and_null_is_one_too(cli, make_flows):
    flows = make_flows()
    flows["Label"] = flows["Label"].replace({"DoS": "null"})
    flows.to_csv("clean.csv", index=False)
    flows.loc[::4, "Label"] = flows["Label"].str.swapcase() + " "
    for missing in ("", "NA", "n/a", "NaN"):
        flows.loc[len(flows)] = [*flows.iloc[0, :-1], missing]
    flows.to_csv("messy.csv", index=False)
    clean, messy = (
        domgen.fit(f"{name}.csv", label="label", method="UndoBias") for name in ("clean", "messy")
    )
    assert messy.estimator.classes_.tolist() == ["Benign", "Bot", "Scan", "null"]
    assert (messy.estimator.coef_ == clean.estimator.coef_).all()
    assert messy.provenance["rows_left_out"] == {"no label": 4}


def test_files_may_differ_in_spelling_order_and_format(cli, make_flows):
    flows = make_flows()
    flows.to_csv("whole.csv", index=False)
    flows[:400].to_csv("part1.csv.gz", index=False)
    long = {"Flow Byts/s": " Flow Bytes/s", "Tot Fwd Pkts": "total_fwd_packets", "Label": "LABEL"}
    flows[400:].rename(columns=long).iloc[:, ::-1].to_parquet("part2.parquet")
    whole, parts = (domgen.fit(p, label="Label", method="UndoBias") for p in ("whole.csv", "part*"))
    assert (whole.estimator.coef_ == parts.estimator.coef_).all()


def test_columns_that_share_a_key_stay_apart(cli, make_flows):
    make_flows().rename(columns={"Tot Fwd Pkts": "v+", "Idle Mean": "v-"}).to_csv(
        "a.csv", index=False
    )
    cli("fit a.csv", DETECT)
    assert domgen.load("m").features.numbers == ["Flow Byts/s", "v+", "v-"]
    assert domgen.predict("m", "a.csv").metrics["auroc"] > 0.95


def test_labels_and_domains_from_names(cli, make_readings):
    for (person, activity), rows in make_readings().groupby(["person", "activity"]):
        Path("data", person).mkdir(parents=True, exist_ok=True)
        rows[["ax", "ay", "az"]].to_csv(f"data/{person}/{activity}_1.csv", index=False)
    data = gather(
        open_tables("data"), Roles("@file:[a-z]+", domain="@folder", window=20), None
    ).dataset
    assert set(zip(data.domains, data.y, strict=True)) == {
        (person, activity) for person in ("ann", "bo", "cy") for activity in ("sit", "walk", "run")
    }


def test_recordings_end_at_a_file_a_domain_a_label_or_a_missing_row(cli, make_readings):
    readings = make_readings(("ann", "bo"))
    readings.loc[600:799, "activity"] = "run"  # so that only the person changes at row 600
    readings.loc[100, "activity"] = ""
    readings["elapsed"] = np.arange(1200) * 0.37
    readings[:300].to_csv("1.csv", index=False)
    readings[300:].to_csv("2.csv", index=False)
    data = gather(open_tables("."), Roles("activity", domain="person", window=20), None).dataset
    assert np.bincount(data.recordings).tolist() == [100, 99, 100, 100, 200, 200, 200, 200]
    assert list(data.X) == ["ax", "ay", "az"]


def test_benign_files_need_no_label_column(cli, refused, make_flows):
    make_flows(families=()).drop(columns="Label").to_csv("office.csv", index=False)
    make_flows(seed=1).to_csv("mixed.csv", index=False)
    for options in ("", "--benign Benign"):
        assert "all rows are benign" in cli("fit office.csv --method BenignOnly -o m", options).out
        assert domgen.predict("m", "mixed.csv").metrics["recall"] > 0.9

    assert "--assume-benign" in refused("fit office.csv mixed.csv", DETECT)
    assert "1,350  Benign" in cli("fit office.csv mixed.csv --assume-benign", DETECT).out
    Path("office.csv").rename("office-benign.csv")
    assert "1,350  Benign" in cli("fit office-benign.csv mixed.csv", DETECT).out


def test_cicflowmeters_placeholder_is_no_label(cli, make_flows):
    make_flows(families=()).assign(Label="NeedManualLabel").to_csv("office.csv", index=False)
    assert "900  Benign" in cli("fit office.csv --method BenignOnly -o m").out
    assert domgen.predict("m", "office.csv").metrics == {}


def test_attacks_are_never_taken_for_benign_rows(cli, refused, make_flows):
    make_flows().to_csv("a.csv", index=False)
    assert "150  DoS" in cli("fit a.csv --benign Benign --method UndoBias -o m").out
    make_flows().rename(columns={"Label": "verdict"}).to_csv("b.csv", index=False)
    assert "'verdict' may be one" in refused("fit b.csv --benign Benign -o m")


def test_max_rows_and_skip_label(cli, kept):
    cli("fit", kept / "flows.csv", DETECT, "--max-rows 300 --skip-label bot")
    record = domgen.load("m").provenance
    assert record["labels"] == {"Benign": 300, "DoS": 150, "Scan": 150}
    assert sorted(record["rows_left_out"].values()) == [150, 150]


def test_settings_and_the_rate_reach_the_estimator(cli, kept):
    options = "--method dica --set landmarks=50 --set head=1nn --false-alarm-rate 0.1 --seed 7"
    cli("fit", kept / "flows.csv", "--label Label --benign Benign -o m", options)
    known = domgen.load("m").estimator.get_params()
    assert (known["false_alarm_rate"], known["classifier__head"]) == (0.1, "1nn")
    assert known["classifier__projection__landmarks"] == 50
    assert known["classifier__projection__random_state"] == 7


def test_the_defaults_follow_the_task(kept):
    plain = domgen.fit(kept / "flows.csv", label="Label", settings={"trees": 3})
    models = [domgen.load(kept / "flows.model"), domgen.load(kept / "readings.model"), plain]
    names = [type(model.estimator).__name__ for model in models]
    assert names == ["Detector", "WindowClassifier", "BoostedTrees"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label Lable --benign Benign --assume-benign", "did you mean 'Label'"),
        ("--label Lable", "did you mean 'Label'"),
        ("--label Label --benign Bening", "Did you mean 'Benign'"),
        ("--label Label --benign Benign --ignore Idle_Men", "'Idle Mean'"),
        ("--label Label --skip-label Benign --skip-label *o*", "one class"),
        ("--label Label --benign Benign --skip-label Benign", "Every row used is an attack"),
        ("--label idle_mean", "more than 200 different values"),
        ("--label Label --window 5 --assume-benign", "not both"),
        ("--label @file --assume-benign", "gives every row one"),
        ("--label Protocol --assume-benign", "Name it with --benign"),
        ("--label Label --ignore *", "No column is left"),
        ("--label Label --method Forest", "Choose from: BenignOnly, BoostedTrees"),
        ("--label Label --method Detector", "--benign"),
        ("--label Label --method WindowClassifier", "--window"),
        ("--label Label --set tres=5", "Try 'trees'"),
        ("--label Label --method UndoBias --set C=big", "Cannot train UndoBias"),
        ("--label Label --benign Benign --false-alarm-rate 5", "such as 0.01"),
        ("--label Label --benign Benign --false-alarm-rate 0.0001", "distinct benign rows"),
        ("--label Label --benign Benign --window 5", "not both"),
        ("--label Label --window 20", "Sort the rows"),
        ("--label Label --window 0", "at least 2"),
        ("--label Label --window many", "--window"),
        ("--label @file:(", "not a regular expression"),
    ],
)
def test_a_mistake_gets_one_line(refused, kept, options, message):
    assert message in refused("fit", kept / "flows.csv", "-o m", options)
    assert not list(Path().iterdir())


def test_files_that_do_not_fit_together_or_hold_nothing(refused, make_flows):
    Path("empty.csv").touch()
    make_flows()[:0].to_csv("header.csv", index=False)
    make_flows().to_csv("a.csv", index=False)
    make_flows().drop(columns="Idle Mean").to_csv("b.csv", index=False)
    make_flows().replace("Bot", "Benign-2").to_csv("c.csv", index=False)
    assert "empty.csv" in refused("fit empty.csv", DETECT)
    assert "no rows" in refused("fit header.csv", DETECT)
    assert "nothing.csv" in refused("fit nothing.csv", DETECT)
    assert "b.csv lacks 'Idle Mean'" in refused("fit a.csv b.csv", DETECT)
    assert "'Benign-2' would count as an attack" in refused("fit c.csv", DETECT)


def test_a_stray_word_is_reported_with_its_place(refused, make_flows):
    flows = make_flows().astype(object)
    flows.loc[500, "Idle Mean"] = "oops"
    flows.to_csv("a.csv", index=False)
    assert "a.csv, line 502, column 'Idle Mean'" in refused("fit a.csv", DETECT)


def test_a_model_takes_a_dataframe(kept, make_flows):
    flows = make_flows(seed=5)
    model = domgen.load(kept / "flows.model")
    alarms = model.predict(flows.rename(columns=str.lower)) == "Attack"
    assert (alarms == (model.decision_function(flows) > model.estimator.threshold_)).all()
    assert (alarms == (flows["Label"] != "Benign")).mean() > 0.85


def test_na_is_no_attack_unless_an_option_names_it(cli, refused, make_flows):
    make_flows().replace("Bot", "NA").to_csv("a.csv", index=False)
    assert "no label: 150" in cli("fit a.csv", DETECT).out
    assert domgen.predict("m", "a.csv").by_label["label"].tolist() == ["Benign", "DoS", "Scan"]
    make_flows().replace("Benign", "NA").to_csv("b.csv", index=False)
    assert "450  NA (benign)" in cli("fit b.csv --benign NA --method UndoBias -o m").out
    assert "false_alarm_rate" in domgen.predict("m", "b.csv").metrics
    make_flows().replace("Bot", "None").to_csv("c.csv", index=False)
    assert "'None' would count as an attack" in refused("fit c.csv", DETECT)


def test_a_label_of_continuous_numbers_is_refused(refused, make_flows):
    make_flows().round(1).to_csv("a.csv", index=False)
    assert "holds continuous numbers" in refused("fit a.csv --label idle_mean -o m")


def test_the_model_remembers_skipped_labels(cli, kept):
    cli("fit", kept / "flows.csv", DETECT, "--skip-label b*t")
    result = domgen.predict("m", kept / "flows.csv")
    assert result.by_label["label"].tolist() == ["Benign", "DoS", "Scan"]
    assert len(result.table) == 900


def test_assume_benign_alone_trains_a_detector(cli, make_flows):
    flows = make_flows()
    flows.loc[flows.index[flows["Label"] == "Benign"][::2], "Label"] = ""
    flows.to_csv("a.csv", index=False)
    assert "450  Benign (benign)" in cli("fit a.csv --assume-benign --method UndoBias -o m").out


def test_case_is_kept_where_it_tells_values_apart(cli, make_flows):
    flows = make_flows()
    flows["flags"] = np.resize(["ShADad", "sHadAD", "S"], 900)
    flows[:450].to_csv("a.csv", index=False)
    flows[450:].assign(Protocol=flows["Protocol"].str.lower()).to_csv("b.csv", index=False)
    cli("fit a.csv b.csv", DETECT)
    known = domgen.load("m").features.categories
    assert known == {"Protocol": ["tcp", "udp"], "flags": ["S", "ShADad", "sHadAD"]}


@pytest.mark.parametrize("gap", ["", "-"])
def test_columns_that_start_empty_are_read_as_what_they_become(cli, make_flows, gap):
    late = np.arange(1500) >= 1200
    flows = make_flows(1500).assign(
        tunnel=np.where(late, np.resize(["gre", "vxlan"], 1500), gap),
        delay=np.where(late, (np.arange(1500) % 7).astype(str), gap),
    )
    flows.to_csv("a.csv", index=False)
    assert cli("fit a.csv", DETECT).status == 0
    features = domgen.load("m").features
    assert "delay" in features.numbers and {"gre", "vxlan"} <= set(features.categories["tunnel"])


def test_fit_prints_a_wider_interval_for_traffic_that_changes(cli, make_flows):
    steady = make_flows(3000, families=())
    changing = steady.copy()
    changing.loc[2900:, "Idle Mean"] += 8
    widths = []
    for table in (steady, changing):
        table.to_csv("a.csv", index=False)
        printed = cli("fit a.csv --benign Benign --method BenignOnly -o m").out
        low, high = domgen.load("m").estimator.rate_interval_
        assert low < 0.01 < high and f"expect {low:.2%} to {high:.2%}" in printed
        widths.append(high - low)
    assert widths[1] > 3 * widths[0]


def test_the_draw_is_uniform_and_counts_every_row(cli):
    rows = "".join(f"{i * 0.5 + i % 3},{'DoS' if i % 100 else 'Benign'}\n" for i in range(3000))
    for name in ("a.csv", "b.csv"):
        Path(name).write_text("x,Label\n" + rows)
    roles = Roles("Label", ["Benign"], use=["x"])
    forward, backward = (
        gather(open_tables(files), roles, 400) for files in (["a.csv", "b.csv"], ["b.csv", "a.csv"])
    )
    data = forward.dataset
    assert forward.counts == {"DoS": 400, "Benign": 60}
    assert list(data.rows_left_out.values()) == [6000 - 460]
    assert sorted(data.X["x"]) == sorted(backward.dataset.X["x"])
    assert kstest(data.X["x"][data.y == 1], "uniform", (0, 1502)).pvalue > 0.01


@pytest.mark.parametrize("clear_row", [0, 1400])
def test_a_row_that_is_not_drawn_settles_the_decimal_mark(cli, clear_row):
    """Among semicolons, 1.125 may be a thousand. Only the one 0.5 shows that it is not."""
    rows = [f"{1 + i * i % 7}.125;{'ab'[i % 2]}\n" for i in range(1500)]
    rows[clear_row] = "0.5;\n"
    Path("a.csv").write_text("x;Label\n" + "".join(rows))
    data = gather(open_tables("a.csv"), Roles("Label"), 20).dataset
    assert len(data.X) == 40 and (data.X["x"] % 1 == 0.125).all()


def test_a_stray_word_in_the_first_rows_is_reported_whatever_the_draw(refused, make_flows):
    flows = make_flows().astype(object)
    flows.loc[500, ["Idle Mean", "Label"]] = "oops", ""
    flows.to_csv("a.csv", index=False)
    assert "a.csv, line 502, column 'Idle Mean'" in refused("fit a.csv --max-rows 50", DETECT)
