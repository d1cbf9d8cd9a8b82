"""Mutual information and its gradient, beside the plain PyTorch version."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from benchmarks import plain
from benchmarks.harness import Result, best_time, in_turns, peak_mb
from benchmarks.samples import real_flows
from domgen.measures.information.mutual_information import mutual_information


def with_latent(x: Tensor, k: int) -> tuple[Tensor, Tensor]:
    mixing = torch.randn(x.shape[1], k, generator=torch.Generator().manual_seed(1)).to(x)
    return x, (x @ mixing / x.shape[1] ** 0.5).tanh().requires_grad_()


def random_pair(n: int, d: int = 44, k: int = 11, device: str = "cpu") -> tuple[Tensor, Tensor]:
    return with_latent(torch.randn(n, d, generator=torch.Generator().manual_seed(0)).to(device), k)


def real_pair(n: int) -> tuple[Tensor, Tensor] | None:
    from domgen.methods.scaling import Scaler

    if (real := real_flows(n)) is None:
        return None
    return with_latent(torch.as_tensor(Scaler().fit_transform(real[0]), dtype=torch.float32), 15)


def with_gradient(measure: Callable[[Tensor, Tensor], Tensor], x: Tensor, z: Tensor) -> float:
    bits = measure(x, z)
    torch.autograd.grad(bits, z)
    return bits.item()  # this also waits for a GPU


def once(n: int) -> None:
    with_gradient(mutual_information, *random_pair(n))


def compared(x: Tensor, z: Tensor, rows: str, peak: float | None = None) -> Result:
    ours = partial(with_gradient, mutual_information, x, z)
    theirs = partial(with_gradient, plain.mutual_information, x, z)
    exact = plain.mutual_information(x.double(), z.detach().double()).item()
    if abs(ours() - exact) > 1e-4:
        raise RuntimeError(f"domgen gives {ours()} bits, and the baseline in float64 {exact}")
    size = shape(x, z, rows)
    seconds, baseline = in_turns(partial(best_time, ours), partial(plain.at_best_threads, theirs))
    return Result("MI and its gradient", size, seconds, "plain PyTorch", baseline, peak)


def shape(x: Tensor, z: Tensor, rows: str) -> str:
    return f"n = {len(x):,}, {x.shape[1]} and {z.shape[1]} columns, {rows}"


def other_order(alpha: float, x: Tensor, z: Tensor, rows: str) -> Result:
    z = z.detach()
    estimate = partial(mutual_information, x, z, alpha=alpha, estimator="lanczos")
    exact = partial(plain.mutual_information, x, z, alpha)
    true = plain.mutual_information(x.double(), z.double(), alpha)
    seconds, baseline = best_time(estimate, 2), best_time(exact, 1)
    work, note = f"MI of order {alpha}, estimated", f"error {abs(estimate() / true - 1):.2%}"
    return Result(work, shape(x, z, rows), seconds, "eigenvalues in float32", baseline, note=note)


def cases() -> Iterator[Result]:
    for n in (200, 2000, 8000):
        yield compared(*random_pair(n), "random", peak_mb(once, n))
    yield compared(*random_pair(1300, 5, 3), "random")
    if pair := real_pair(2000):
        yield compared(*pair, "real flows")
    seconds = best_time(partial(once, 50_000), 1)
    size = "n = 50,000, 44 and 11 columns, random"
    yield Result("MI and its gradient", size, seconds, peak_mb=peak_mb(once, 50_000))
    for alpha in (1, 3, 0.5):
        yield other_order(alpha, *random_pair(4000), "random")
    yield other_order(1, *random_pair(4000, 8, 2), "random")
    if pair := real_pair(4000):
        yield other_order(1, *pair, "real flows")
