"""What the pages that hold an experiment share: running it, keeping its scores, and a chart."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from domgen.data.atomic import atomic_path
from domgen.data.dataset import Dataset
from domgen.repeats import Keys, row_keys
from domgen.study.engine import run_protocols
from domgen.study.papers.designs import DESIGNS, SHARES
from domgen.study.papers.mtlsred_claims import MI_HELPS, paper_claims
from domgen.study.plan import Study
from domgen.study.protocols.families import PaperProtocol, Splitter, paper_split
from domgen.study.registry import Method
from domgen.study.report.style import COLOURS
from domgen.study.scores import scores_table
from domgen.study.selection import chosen_scores
from domgen.study.splits import study_rows
from domgen.study.verdicts import Verdict

KEPT = Path(__file__).parent.parent / "nbs" / "results" / "experiments"
RUN_INTO = "DOMGEN_EXPERIMENTS"  # `make results` sets this variable to a folder for new scores


def recorded(
    name: str, compute: Callable[..., pd.DataFrame] | None = None, *arguments: Any
) -> pd.DataFrame:
    """The scores kept under `name`. Under `make results` they are `compute(*arguments)`."""
    path = Path(os.environ.get(RUN_INTO, KEPT), f"{name}.csv.gz")
    if compute and RUN_INTO in os.environ and not path.exists():
        table = compute(*arguments)
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as draft:
            gzip: Any = {"method": "gzip", "mtime": 0}
            table.to_csv(draft, index=False, float_format="%.5f", compression=gzip)
    return pd.read_csv(path).fillna({"variant": "", "held_out": ""})


@contextmanager
def temporary_study(dataset: Dataset, seeds: Sequence[int], **options: Any) -> Iterator[Study]:
    """A study that leaves no files, and in which no job may fail."""
    with TemporaryDirectory() as folder:
        yield (study := Study(dataset, Path(folder), seeds=seeds, progress=False, **options))
    if study.failures:
        raise RuntimeError(f"jobs failed: {study.failures}")


def under_paper_protocol(
    dataset: Dataset,
    methods: Sequence[Method],
    seeds: Sequence[int],
    shares: Sequence[float] = SHARES,
    keys: Keys | None = None,
    protocol: type[PaperProtocol] = PaperProtocol,
) -> pd.DataFrame:
    """The scores of every setting under every seed. `keys` says which rows count as equal."""
    design, keys = DESIGNS[dataset.name], row_keys(dataset.X) if keys is None else keys
    splitters = [Splitter(dataset, seed, keys=keys) for seed in seeds]
    roles = design.source, design.cross, design.unseen
    splits = [paper_split(each, *roles, share) for each in splitters for share in shares]
    with temporary_study(dataset, seeds) as study:
        plan, context = [(protocol(study, splits), methods)], {"hidden": design.hidden}
        found, _ = run_protocols(study_rows(dataset), plan, study.context() | context)
    scores = scores_table(found)
    wanted = scores["role"].isin(["validation", "unseen"]) | (scores["domain"] == "Benign")
    return scores[wanted & (scores["metric"] != "auprc")]


def varied(method: Method, variant: str | None = None, **settings: Any) -> Method:
    """`method` with these `settings` in each of its own."""
    changed = [each | settings for each in method.settings]
    return replace(method, settings=changed, variant=variant or method.variant)


def penalty_claims(name: str, scores: pd.DataFrame) -> list[Verdict]:
    """The claims that the penalty helps, from the scores of the paper's protocol."""
    chosen, oracle = (
        chosen_scores(scores, s, PaperProtocol.criteria) for s in ("source", "oracle")
    )
    return [v for v in paper_claims(DESIGNS[name], chosen, oracle) if v.claim.startswith(MI_HELPS)]


def waterfall(axes: Axes, levels: Mapping[str, float], printed: float) -> float:
    """Draws the steps from the first level to the `printed` one, and returns what is left."""
    ends = [*levels.values(), printed, printed]
    starts = [0.0, *ends[:-2], 0.0]
    colours = ["#888888", *[COLOURS[0]] * (len(levels) - 1), COLOURS[1], "#888888"]
    for place, (start, end) in enumerate(zip(starts, ends, strict=True)):
        axes.barh(place, end - start, left=start, color=colours[place])
        text = f"{end - start:+z.1f}" if start else f"{end:.1f}"
        axes.text(max(start, end) + 1, place, text.replace("-", "−"), va="center", fontsize=8)
    axes.set_yticks(range(len(ends)), [*levels, "Unexplained", "Printed"])
    axes.set(xlim=(0, 112), ylim=(len(ends) - 0.4, -0.6))
    return printed - ends[-3]
