"""Rényi information against a NumPy reference, on the inputs that strain float32."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from domgen import joint_entropy, mutual_information, renyi_entropy


def kernel(rows, sigma):
    rows = np.asarray(rows, dtype=np.float64)
    variance = rows.var(axis=0).sum() + 1e-18 if sigma is None else sigma**2
    return np.exp(-cdist(rows, rows, "sqeuclidean") / (2 * variance))


def entropy(matrix, alpha):
    if alpha == 2:
        return -np.log2(np.mean(matrix**2))
    p = np.linalg.eigvalsh(matrix / len(matrix))
    p = p[p > 1e-14]
    return -np.sum(p * np.log2(p)) if alpha == 1 else np.log2(np.sum(p**alpha)) / (1 - alpha)


def reference(x, z, sigma=None, alpha=2):
    kx, kz = kernel(x, sigma), kernel(z, sigma)
    return entropy(kx, alpha) + entropy(kz, alpha) - entropy(kx * kz, alpha)


STRAINS = {
    "large offset": lambda x, z: (x + 1e5, z - 3e4),
    "repeated rows": lambda x, z: (x[np.arange(len(x)) % 7], z[np.arange(len(x)) % 7]),
    "constant columns": lambda x, z: (np.c_[x, np.full((len(x), 3), 12345.678)], z),
    "collapsed latent": lambda x, z: (x, np.full_like(z, 0.7)),
    "nearly collapsed latent": lambda x, z: (x, 0.7 + 1e-6 * z),
    "distant clusters": lambda x, z: (x + 1e4 * np.sign(x[:, :1]), z),
    "one far outlier": lambda x, z: (np.r_[x[:-1], x[-1:] + 1e7], z),
    "large units": lambda x, z: (1e9 * x, 1e-5 * z),
}


@pytest.mark.parametrize("sigma", [None, 0.01, 2.0])
@pytest.mark.parametrize("strain", STRAINS)
def test_float32_stays_accurate(strain, sigma):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(700, 8))
    pair = STRAINS[strain](x, np.tanh(x[:, :3]) + 0.1 * rng.normal(size=(700, 3)))
    x, z = (torch.tensor(each, dtype=torch.float32) for each in pair)
    expected = reference(x, z, sigma)
    slopes = []
    for dtype in (torch.float32, torch.float64):
        latent = z.to(dtype).clone().requires_grad_()
        bits = mutual_information(x.to(dtype), latent, sigma_x=sigma, sigma_z=sigma)
        assert bits.dtype == dtype and bits.item() == pytest.approx(expected, abs=2e-4)
        slopes.append(torch.autograd.grad(bits, latent)[0].double())
    width = sigma or max(z.double().var(0).sum().sqrt().item(), 1e-9)
    assert (slopes[0] - slopes[1]).norm() <= 2e-3 * slopes[1].norm() + 1e-5 / width


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.integers(1, 40), st.integers(1, 5), st.sampled_from([0.5, 1, 1.01, 2, 4]), st.integers(0, 99)
)
def test_every_order_matches_the_definition(n, d, alpha, seed):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(n, d)), rng.integers(3, size=(n, 2))
    assert mutual_information(x, z, alpha=alpha) == pytest.approx(
        reference(x, z, None, alpha), abs=1e-5
    )
    joint = entropy(kernel(x, 0.7) * kernel(z, None), alpha)
    assert joint_entropy(x, z, sigma_x=0.7, alpha=alpha) == pytest.approx(joint, abs=1e-5)
    assert -1e-9 <= renyi_entropy(x, alpha=alpha) <= np.log2(n) + 1e-9


@pytest.mark.parametrize("alpha", [1, 2])
def test_leading_dimensions_broadcast(alpha):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 1, 20, 3)), rng.normal(size=(3, 20, 2))
    bits = mutual_information(x, z, alpha=alpha)
    expected = [[reference(a[0], b, alpha=alpha) for b in z] for a in x]
    np.testing.assert_allclose(bits, expected, atol=1e-9)
    widths = renyi_entropy(z[0], sigma=[0.5, 2.0], alpha=alpha)
    np.testing.assert_allclose(widths, [entropy(kernel(z[0], s), alpha) for s in (0.5, 2.0)])


def test_a_large_sample_never_holds_a_whole_gram_matrix():
    x, z = torch.randn(4000, 4), torch.randn(4000, 2, requires_grad=True)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # tiles grow with the number of threads
    with torch.profiler.profile(
        profile_memory=True, activities=[torch.profiler.ProfilerActivity.CPU]
    ) as run:
        mutual_information(x, z).backward()
    torch.set_num_threads(threads)
    assert 0 < max(event.self_cpu_memory_usage for event in run.events()) < 4000**2 * 4 / 20


def test_autocast_does_not_lower_the_precision():
    x, z = torch.randn(2, 100, 4, generator=torch.Generator().manual_seed(0))
    with torch.autocast("cpu"):
        assert mutual_information(x, z).item() == pytest.approx(reference(x, z), abs=1e-5)


@pytest.mark.parametrize("alpha", [0.5, 1, 3])
def test_the_estimate_is_within_one_percent(alpha):
    rng = np.random.default_rng(1)
    x = rng.standard_t(4, size=(1200, 44))
    z = np.tanh(x @ rng.normal(size=(44, 11)) / 7)
    estimate = mutual_information(x, z, alpha=alpha, estimator="lanczos")
    assert estimate.item() == pytest.approx(reference(x, z, alpha=alpha), rel=0.01)


@pytest.mark.parametrize(("alpha", "bits"), [(0.5, 0.02), (1, 0.003), (1.5, 0.003)])
def test_the_estimate_from_few_columns_in_float32(alpha, bits):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(1200, 3)).astype("float32")
    z = np.sin(x[:, :1]) + 0.2 * rng.normal(size=(1200, 1)).astype("float32")
    estimate = mutual_information(x, z, alpha=alpha, estimator="lanczos")
    assert estimate.item() == pytest.approx(reference(x, z, alpha=alpha), abs=bits)


def test_the_estimate_where_most_eigenvalues_are_tiny():
    x, z = np.split(np.random.default_rng(3).normal(size=(2500, 13)).astype("float32"), [10], 1)
    estimate = mutual_information(x, z, alpha=1, estimator="lanczos")
    assert estimate.item() == pytest.approx(reference(x, z, alpha=1), rel=0.01)
