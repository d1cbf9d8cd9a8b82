"""Rows for the benchmarks of information and training."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import real_rows

Sample = tuple[NDArray[np.float32], NDArray[np.int64]]


def random_flows(n: int, columns: int = 44) -> Sample:
    """Heavy-tailed rows, with a label that depends on two of the columns."""
    normal = np.random.default_rng(0).normal(size=(n, columns))
    return np.exp(normal).astype(np.float32), (normal[:, 0] > normal[:, 1]).astype(np.int64)


def real_flows(n: int) -> Sample | None:
    """Rows of CSE-CIC-IDS2018, if DOMGEN_DATA holds them."""
    if real_rows("cicids2018") is None:
        return None
    from domgen.data.datasets.loading import load_dataset

    flows = load_dataset("cicids2018")
    rows = np.random.default_rng(0).choice(len(flows.y), n, replace=False)
    return flows.X.to_numpy(np.float32)[rows], flows.y[rows].astype(np.int64)
