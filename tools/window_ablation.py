"""Score each part of WindowClassifier with each person held out in turn, as CSV.

    python -m tools.window_ablation [WEARABLES] > nbs/results/ablations/windows.csv

It reads dsa below DOMGEN_DATA. WEARABLES is a table with the columns activity_id and user_id.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation
from sklearn.ensemble import ExtraTreesClassifier

from domgen.data.datasets.loading import load_dataset
from domgen.data.reader import Table
from domgen.data.sources import find_sources
from domgen.methods.inputs import Codes, Floats
from domgen.methods.window_classifier.window_classifier import WindowClassifier
from domgen.methods.windows import Windows, cut_windows, window_statistics
from domgen.progress import progress_bar


# A view is a set of recordings cut into windows. Besides the two sets as they are, DSA is cut down
# to one sensor and to one body unit, and is given sensors that each person wears at a different
# angle: each unit is turned about a random axis, by 35° in root mean square.
@dataclass(frozen=True)
class View:
    name: str
    X: Floats
    y: NDArray[Any]
    people: NDArray[Any]
    windows: Codes
    excerpt: bool = True


def turned(X: Floats, people: NDArray[Any]) -> Floats:
    """`X`, whose units each have three sensors of three axes, turned for each person and unit."""
    rng, units = np.random.default_rng(0), X.reshape(len(X), -1, 3, 3).copy()
    for person in np.unique(people):
        angles = rng.normal(size=(units.shape[1], 3)) * np.radians(35) / np.sqrt(3)
        units[people == person] @= Rotation.from_rotvec(angles).as_matrix()
    return units.reshape(X.shape)


def views(data_dir: Path | None, wearables: Path | None = None) -> Iterator[View]:
    """The views of DSA, and of the table `wearables` if that is given."""
    dsa = load_dataset("dsa", data_dir)
    X, windows = dsa.X.to_numpy(), cut_windows(125, np.asarray(dsa.recordings))
    whole = View("DSA", X, dsa.y, dsa.domains, windows, dsa.excerpt)
    yield whole
    yield replace(whole, name="DSA, torso accelerometer", X=X[:, :3])
    yield replace(whole, name="DSA, right arm", X=X[:, 9:18])
    yield replace(whole, name="DSA, right arm turned", X=turned(X[:, 9:18], dsa.domains))
    if wearables:
        table, names = Table(find_sources(wearables)[0]), ["activity_id", "user_id"]
        batch = table.read([name for name in table.numbers if name != "timestamp"], names)
        y, people = (batch.text[name].to_numpy() for name in names)
        yield View("Wearables", batch.numbers.to_numpy(), y, people, cut_windows(45, y, people))


# Every fit is scored on the held-out person's windows as they are, with a random channel lost from
# each, and on their first row alone. The spare and the ladder act only on the last two, so the
# variants that are scored on the first are fitted without them, which is quicker. The waves act
# only on the last, where trees trained on whole windows would be no fair rival.
RIVAL, WHOLE = "extra trees", "whole"
VARIANTS: dict[str, dict[str, Any]] = {
    **{
        f"no {part}": {"without": (part, "ladder", "spare")}
        for part in ("quantiles", "histogram", "motion", "spectrum", "ellipsoid", "magnitudes")
    },
    "diagonal covariance": {"shrinkage": 1.0, "without": ("ladder", "spare")},
    "no spare or ladder": {"without": ("ladder", "spare")},
    "no waves": {"without": ("waves", "spare")},
}


def _conditions(X: Floats, ids: Codes, seed: int) -> dict[str, tuple[Floats, Codes]]:
    windows = Windows(ids, len(X))
    lost = np.random.default_rng(seed).integers(X.shape[1], size=len(windows))[windows.index]
    first = windows.order[windows.starts]
    return {
        "as recorded": (X, ids),
        "a channel lost": (np.where(np.arange(X.shape[1]) == lost[:, None], np.nan, X), ids),
        "one row": (X[first], ids[first]),
    }


def score_fold(view: View, person: object, seed: int, variant: str) -> list[dict[str, Any]]:
    """Sums over one held-out person's windows, in each condition that `variant` bears on."""
    held = view.people == person
    X, y, ids = view.X[~held], view.y[~held], view.windows[~held]
    if variant == RIVAL:
        model = ExtraTreesClassifier(200, random_state=seed)
        model.fit(window_statistics(X, ids), y[np.unique(ids, return_index=True)[1]])
    else:
        model = WindowClassifier(random_state=seed, **VARIANTS.get(variant, {}))
        model.fit(X, y, view.people[~held], ids)
    truth = view.y[held][np.unique(view.windows[held], return_index=True)[1]]
    scope = {"no waves": [2], "no spare or ladder": [1, 2], WHOLE: [0, 1, 2], RIVAL: [0, 1]}
    conditions, records = list(_conditions(view.X[held], view.windows[held], seed).items()), []
    for condition, (X, ids) in (conditions[place] for place in scope.get(variant, [0])):
        if variant == RIVAL:
            p = model.predict_proba(window_statistics(X, ids))
        else:
            p = model.predict_proba(X, ids)[np.unique(ids, return_index=True)[1]]
        records.append(
            {
                "view": view.name,
                "excerpt": view.excerpt,
                "condition": condition,
                "variant": variant,
                "seed": seed,
                "people": 1,
                "windows": len(truth),
                "errors": int((model.classes_[p.argmax(axis=1)] != truth).sum()),
                "expected_errors": float((1 - p.max(axis=1)).sum()),
                "squared_error": float(((p - (truth[:, None] == model.classes_)) ** 2).sum()),
            }
        )
    return records


# The file holds sums over people and nothing about any one window. The whole classifier and its
# rival run with every seed, and the other variants with the first.
def ablate(chosen: Sequence[View], seeds: int = 3, jobs: int = -1) -> pd.DataFrame:
    runs = [(seed, variant) for seed in range(seeds) for variant in (WHOLE, RIVAL)]
    runs += [(0, variant) for variant in VARIANTS]
    folds = [
        (view, person, *run) for view in chosen for person in np.unique(view.people) for run in runs
    ]
    results = Parallel(jobs, return_as="generator")(delayed(score_fold)(*fold) for fold in folds)
    records = []
    with progress_bar(len(folds), "Ablation", "fit", "auto") as bar:
        for result in results:
            records += result
            bar.update()
    keys = ["view", "excerpt", "condition", "variant", "seed"]
    return pd.DataFrame(records).groupby(keys, sort=False, as_index=False).sum().round(2)


if __name__ == "__main__":
    wearables = Path(sys.argv[1]) if sys.argv[1:] else None
    ablate(list(views(None, wearables))).to_csv(sys.stdout, index=False)
