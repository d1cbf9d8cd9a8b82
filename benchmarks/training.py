"""Fitting MTLS-RED, alone and in sweeps, beside the plain loop.

domgen's times are of whole calls, scaling and checks included. The plain loop is given scaled rows.
Its models cost the same each, so a sweep's baseline is the time of one model times their number.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from benchmarks import plain
from benchmarks.harness import Result, best_time, peak_mb
from benchmarks.samples import Sample, random_flows, real_flows
from domgen.methods.autoencoder import DMTAE
from domgen.methods.mtlsred import MTLSRED
from domgen.methods.scaling import Scaler
from domgen.methods.stacking import fit_many

STEPS = 1000


def sweep(sample: Sample, seeds: int, settings: int, mi: bool = True, device: str = "cpu") -> None:
    """Every one of `settings` weights (beta, or without MI lambda) with every one of `seeds`."""
    networks = [
        MTLSRED(weight, steps=STEPS, random_state=seed, device=device, verbose=False)
        if mi
        else DMTAE(
            reconstruction=weight, steps=STEPS, random_state=seed, device=device, verbose=False
        )
        for seed in range(seeds)
        for weight in np.geomspace(2, 0.01, settings)
    ]
    fit_many(networks, *sample)


def plain_seconds(sample: Sample, beta: float, device: str = "cpu") -> float:
    x = torch.as_tensor(Scaler().fit_transform(sample[0]), dtype=torch.float32, device=device)
    y = torch.as_tensor(sample[1], device=device)
    return plain.at_best_threads(partial(plain.fit, x, y, beta, STEPS))


def once(n: int, seeds: int, settings: int) -> None:
    sweep(random_flows(n), seeds, settings)


def cases() -> Iterator[Result]:
    for n in (2000, 200_000):
        sample = random_flows(n)
        seconds, peak = best_time(partial(sweep, sample, 1, 1)), peak_mb(once, n, 1, 1)
        size = f"{n:,} random rows, 44-22-11"
        yield Result(
            "One MTLS-RED fit", size, seconds, "plain loop", plain_seconds(sample, 2), peak
        )

    usual = random_flows(20_000)
    for rows, each in [
        ("random rows, 44-22-11", usual),
        ("real flows, 77-22-11", real_flows(20_000)),
    ]:
        if each is None:
            continue
        with_mi, without = plain_seconds(each, 2), plain_seconds(each, 0)
        for work, seeds, settings, mi in [
            ("One MTLS-RED fit", 1, 1, True),
            ("A sweep of 40: 8 betas, 5 seeds", 5, 8, True),
            ("A sweep of 40: 40 seeds", 40, 1, True),
            ("The sweep without MI: 8 lambdas, 5 seeds", 5, 8, False),
        ]:
            seconds = best_time(partial(sweep, each, seeds, settings, mi), 1, at_least=1.5)
            baseline = seeds * settings * (with_mi if mi else without)
            memory = peak_mb(once, 20_000, 5, 8) if each is usual and seeds == 5 and mi else None
            yield Result(work, f"20,000 {rows}", seconds, "plain loop", baseline, memory)
