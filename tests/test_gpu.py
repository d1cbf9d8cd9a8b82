"""CUDA gives the CPU's results."""

import numpy as np
import pytest
import torch
from sklearn.base import clone

import domgen
from domgen.training import devices

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

rng = np.random.default_rng(0)
y, domains = rng.integers(3, size=(2, 600))
X = np.exp(rng.normal(size=(600, 9)) + y[:, None] + domains[:, None] / 2)


@pytest.mark.parametrize(
    ("n", "dtype", "options"),
    [
        (300, torch.float64, {}),
        (10_000, torch.float32, {}),
        (300, torch.float32, {"sigma_x": 0.1, "sigma_z": 1.0}),
        (300, torch.float64, {"alpha": 1}),
        (1500, torch.float64, {"alpha": 1.5, "estimator": "lanczos"}),
    ],
)
def test_information_and_its_gradients(n, dtype, options):
    x = torch.randn(n, 6, dtype=dtype, generator=torch.Generator().manual_seed(0))
    results = []
    for device in ("cpu", "cuda"):
        pair = [each.to(device).clone().requires_grad_() for each in (x, x[:, :2].tanh())]
        bits = domgen.mutual_information(*pair, **options)
        assert bits.device.type == device
        results.append([each.cpu() for each in (bits, *torch.autograd.grad(bits, pair))])
    for cpu, gpu in zip(*results, strict=True):
        assert (cpu - gpu).norm() <= 1e-3 * cpu.norm() + 1e-7


def networks(**options):
    options |= {"batch_size": 50, "dtype": "float64"}
    return [
        *(domgen.MTLSRED(b, steps=s, random_state=0, **options) for b, s in [(0.1, 40), (2, 60)]),
        domgen.MTLSRED(width_rule="learned", steps=50, **options, random_state=1),
        domgen.MTLSRED(width_rule="fixed", steps=50, **options, random_state=1),
        domgen.NSAE(decoders="per-domain", steps=50, **options, random_state=1),
        *(
            getattr(domgen, name)(steps=50, **options, random_state=1)
            for name in ("MMDAE", "CORAL", "PlainNetwork", "DANN", "GroupDRO", "IRM", "Mixup")
        ),
    ]


def test_networks_end_where_they_do_on_the_cpu():
    for gpu in domgen.fit_many(networks(device="cuda"), X, y, domains):
        cpu = clone(gpu).set_params(device="cpu").fit(X, y, domains)
        assert all(isinstance(array, np.ndarray) for array in gpu.weights_.values())
        np.testing.assert_allclose(gpu.history_["loss"], cpu.history_["loss"], atol=1e-5)
        np.testing.assert_allclose(gpu.transform(X), cpu.transform(X), atol=1e-4)


def test_auto_replays_a_graph(monkeypatch):
    """Recording a graph fails if a step waits for the device, so this shows that none does."""
    replays = []
    replay = torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: replays.append(replay(graph)))
    assert devices.pick_device("auto").type == "cuda"
    assert domgen.MTLSRED(steps=100, random_state=0).fit(X, y).score(X, y) > 0.7
    assert len(replays) == 98
