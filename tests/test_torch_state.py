"""Estimators under their caller's PyTorch settings, and beside LightGBM on macOS."""

import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import lightgbm
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from sklearn.base import clone
from threadpoolctl import threadpool_info, threadpool_limits

import domgen
from domgen.measures import threads
from domgen.methods import trees
from domgen.methods.esrand import fourier_projection
from domgen.methods.networks import network, stacking

X = np.random.default_rng(0).normal(size=(120, 5))
Y, DOMAINS = X[:, 0] > 0, np.arange(120) % 3
SHORT = {"steps": 8, "random_state": 0}


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


every_state = pytest.mark.parametrize(
    "state",
    [
        pytest.param(partial(torch.autocast, "cpu", torch.bfloat16), id="autocast"),
        pytest.param(torch.inference_mode, id="inference_mode"),
        pytest.param(torch.no_grad, id="no_grad"),
        pytest.param(partial(default_dtype, torch.float64), id="float64"),
        pytest.param(partial(default_dtype, torch.bfloat16), id="bfloat16"),
        pytest.param(partial(torch.device, "meta"), id="device"),
    ],
)


@every_state
@pytest.mark.parametrize(
    "model",
    [
        *(
            getattr(domgen, name)(**SHORT)
            for name in ["PlainNetwork", "DMTAE", "MTLSRED", "MMDAE", "CORAL", "NSAE"]
        ),
        domgen.MTLSRED(width_rule="learned", decoders="per-domain", **SHORT),
        domgen.MTLSRED(width_rule="fixed", **SHORT),
        domgen.ContractiveAutoencoder(4, **SHORT),
        domgen.ESRand(20, random_state=0, single_rows=True),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_same_model_under_any_state(model, state, monkeypatch):
    # ESRand's GPU path, with tensors on the CPU.
    monkeypatch.setattr(fourier_projection, "to_device", lambda rows, _: torch.from_numpy(rows))

    def answers():
        fitted = clone(model).fit(X, Y, DOMAINS)
        found = [fitted.transform(X)]
        if isinstance(model, domgen.ESRand):
            return [*found, fitted.decision_function(X, np.arange(120) // 10)]
        names = [name for name in ["decision_function", "reconstruct"] if hasattr(fitted, name)]
        return found + [getattr(fitted, name)(X) for name in names]

    with state():
        inside = answers()
    for found, expected in zip(inside, answers(), strict=True):
        assert_array_equal(found, expected, strict=True)


@every_state
def test_the_same_stack_under_any_state(state):
    def latents():
        sweep = [domgen.MTLSRED(beta, **SHORT) for beta in (0.1, 2)]
        return [each.transform(X) for each in domgen.fit_many(sweep, X, Y, DOMAINS)]

    with state():
        inside = latents()
    assert_array_equal(inside, latents())


@pytest.mark.parametrize(("on_macos", "expected"), [(True, 1), (False, 2)])
def test_openmp_has_one_thread_where_its_runtimes_clash(on_macos, expected, monkeypatch):
    def most_threads():
        return max(
            each["num_threads"] for each in threadpool_info() if each["user_api"] == "openmp"
        )

    seen = {}

    def watch(owner, name):
        original = getattr(owner, name)

        def watched(*args, **kwargs):
            seen.setdefault((owner, name), set()).add(most_threads())
            return original(*args, **kwargs)

        monkeypatch.setattr(owner, name, watched)

    watch(lightgbm.Booster, "__init__")
    watch(lightgbm.Booster, "predict")
    watch(stacking, "train")
    watch(network, "stack")
    monkeypatch.setattr(threads, "_ON_MACOS", on_macos)
    torch.get_num_threads()  # torch sets its number on first use
    with threadpool_limits(2, "openmp"):
        boosted = domgen.BoostedTrees(trees=2).fit(X, Y)
        boosted.predict(X)
        trees.leaves_reached(boosted.model_, X)
        domgen.PlainNetwork(**SHORT).fit(X, Y).predict(X)
        assert most_threads() == 2
    assert list(seen.values()) == [{expected}] * 4


def test_methods_that_need_no_torch_do_not_import_it():
    script = """
import sys, numpy as np, domgen
X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2
domgen.ESRand(8, device="cpu").fit(X, y).transform(X)
domgen.Detector, domgen.BenignOnly, domgen.WindowClassifier
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
