"""Adds a tiny model file of each storable estimator to the tests, with the scores that it gives.

    python tools/keep_models.py             # writes those that the current format lacks
    python tools/keep_models.py NAME...     # replaces these, which must never have been released

Every later release must open these files, so one that has been released is never replaced.
"""

import json
import sys
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import domgen
from domgen.app.model_file import FORMAT
from domgen.study.registry import trainable

FOLDER = Path(__file__).parent.parent / "tests" / "app" / "models" / f"format-{FORMAT}"
OUTPUTS = ["decision_function", "predict_proba", "p_values", "transform", "reconstruct"]

DETECT = {"label": "kind", "benign": "calm", "false_alarm_rate": 0.1}
CLASSIFY = {"label": "kind", "domain": "site"}
WINDOWS = CLASSIFY | {"window": 10}
NETWORK = {"hidden": (4, 2), "steps": 20}

# The name of a file is its method, then what tells it apart. Each has its task and its settings.
MODELS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "Detector": (DETECT, {"trees": 4}),
    "Format1Detector": (DETECT, {}),  # not trained, but opened in format 1 and saved again
    "BenignOnly": (DETECT, {}),
    "WindowClassifier": (WINDOWS, {}),
    "BoostedTrees": (CLASSIFY, {"trees": 3, "leaves": 4}),
    "MTLSRED": (DETECT, NETWORK),
    "MTLSRED-learned": (CLASSIFY, NETWORK | {"width_rule": "learned", "top_k": 3}),
    "DMTAE": (CLASSIFY, NETWORK | {"decoders": "per-domain"}),
    "MTLSRED-domain": (CLASSIFY, NETWORK | {"information": "domain"}),
    "PlainNetwork": (WINDOWS, NETWORK),
    "ESRand": (WINDOWS, {"n_components": 8}),
    "ESRand-svm": (WINDOWS, {"n_components": 8, "classifier": "svm"}),
    "DICA": (CLASSIFY, {"landmarks": 10}),
    "UDICA": (CLASSIFY, {"landmarks": 10, "n_components": 2, "head": "1nn"}),
    "ContractiveAutoencoder": (CLASSIFY, {"hidden": 3, "steps": 20}),
    "LRESVM": (CLASSIFY, {"exemplars": 5}),
}
MODELS |= {  # every other registered method
    name: (CLASSIFY, NETWORK if method.stacked else {})
    for name, method in trainable().items()
    if name not in MODELS
}


def generated_rows(each: int, seed: int) -> pd.DataFrame:
    """`each` rows of three kinds at two sites, with a column of text, a gap and an infinity."""
    rng = np.random.default_rng(seed)
    kind = np.tile(np.repeat([0, 1, 2], each), 2)
    values = rng.normal(3 * np.eye(3)[kind] + 5, 1 + kind[:, None] / 2).round(3)
    values[1, 0], values[2, 1] = np.nan, np.inf
    return pd.DataFrame(values, columns=["a", "b", "c"]).assign(
        protocol=rng.choice(["TCP", "UDP"], len(kind)),
        site=np.repeat(["north", "south"], 3 * each),
        kind=np.array(["calm", "flood", "probe"])[kind],
    )


def keep(name: str) -> None:
    task, settings = MODELS[name]
    method, path = name.partition("-")[0], f"{name}.model"
    if method == "Format1Detector":
        domgen.save(model := domgen.load("../format-1/Detector-profile.model"), path)
    else:
        model = domgen.fit("train.csv", method=method, settings=settings, output=path, **task)
    explain = hasattr(model.estimator, "explain")
    table = domgen.predict(model, "rows.csv", explain=explain).table
    X = model.prepare(pd.read_csv("rows.csv"))[:4]
    if hasattr(model.estimator, "single_rows"):
        model.estimator.set_params(single_rows=True)
    offered = [output for output in OUTPUTS if hasattr(model.estimator, output)]
    expected = {
        "account": str(model),
        "table": table.fillna("").to_dict("list"),
        "first_rows": {output: getattr(model.estimator, output)(X).tolist() for output in offered},
    }
    Path(f"{name}.json").write_text(json.dumps(expected) + "\n", encoding="utf-8")
    print(f"{path}: {Path(path).stat().st_size:,} bytes")


def main(names: list[str]) -> None:
    if unknown := set(names) - MODELS.keys():
        sys.exit(f"There is no {min(unknown)}. Choose from: {', '.join(MODELS)}.")
    FOLDER.mkdir(parents=True, exist_ok=True)
    with chdir(FOLDER):
        for file, each, seed in [("train.csv", 30, 0), ("rows.csv", 5, 1)]:
            if not Path(file).exists():
                generated_rows(each, seed).to_csv(file, index=False, lineterminator="\n")
        for name in names or [name for name in MODELS if not Path(f"{name}.model").exists()]:
            keep(name)


if __name__ == "__main__":
    main(sys.argv[1:])
