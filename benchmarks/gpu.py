"""The same work on a CUDA GPU, beside the plain version on that GPU. Without one, no cases."""

from collections.abc import Callable, Iterator
from functools import partial

import torch

from benchmarks import plain
from benchmarks.harness import Result, best_time
from benchmarks.information import random_pair, with_gradient
from benchmarks.samples import random_flows
from benchmarks.training import plain_seconds, sweep
from domgen.measures.information.mutual_information import mutual_information


def timed(work: Callable[[], object], repeats: int) -> tuple[float, float]:
    """Seconds, and the peak of the GPU's memory in MB."""
    torch.cuda.reset_peak_memory_stats()
    return best_time(work, repeats), torch.cuda.max_memory_allocated() / 1e6


def cases() -> Iterator[Result]:
    if not torch.cuda.is_available():
        return
    for n in (2000, 20_000, 200_000):
        pair = random_pair(n, device="cuda")
        seconds, peak = timed(partial(with_gradient, mutual_information, *pair), 2)
        work, size = "MI and its gradient", f"n = {n:,}, 44 and 11 columns, random"
        if n > 20_000:
            yield Result(work, size, seconds, peak_mb=peak, note="one whole Gram matrix is 160 GB")
        else:
            baseline = best_time(partial(with_gradient, plain.mutual_information, *pair))
            yield Result(work, size, seconds, "plain PyTorch", baseline, peak)

    sample = random_flows(20_000)
    one = plain_seconds(sample, 2, "cuda")
    for work, seeds, settings in [
        ("One MTLS-RED fit", 1, 1),
        ("A sweep of 40: 8 betas, 5 seeds", 5, 8),
        ("A sweep of 1,000: 200 betas, 5 seeds", 5, 200),
        ("A sweep of 1,000: 1,000 seeds", 1000, 1),
    ]:
        seconds, peak = timed(partial(sweep, sample, seeds, settings, device="cuda"), 2)
        size = "20,000 random rows, 44-22-11"
        yield Result(work, size, seconds, "plain loop", seeds * settings * one, peak)
