"""Fitting MTLS-RED, alone and in sweeps, beside the plain loop.

domgen's times are of whole calls, scaling and checks included. The plain loop is given scaled rows.
Its models cost the same each, so a sweep's baseline is the time of one model times their number.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from benchmarks import plain
from benchmarks.harness import Result, best_time, in_turns, peak_mb
from benchmarks.samples import Sample, random_flows, real_flows
from domgen.methods.networks.mtlsred import MTLSRED
from domgen.methods.networks.network import DMTAE
from domgen.methods.networks.stacking import fit_many
from domgen.methods.scaling import Scaler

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


def compared(work: str, size: str, sample: Sample, seeds: int, settings: int, mi: bool) -> Result:
    ours = partial(best_time, partial(sweep, sample, seeds, settings, mi), 1, at_least=1.5)
    seconds, one = in_turns(ours, partial(plain_seconds, sample, 2 if mi else 0), rounds=2)
    return Result(work, size, seconds, "plain loop", seeds * settings * one)


def replay_gain(kind: type[DMTAE], sample: Sample, size: str) -> Result:
    """One fit, beside that of a subclass, which does not inherit the replay of its steps."""
    both = [kind, type("NotReplayed", (kind,), {})]
    fits = [partial(each(steps=STEPS, device="cpu", verbose=False).fit, *sample) for each in both]
    seconds, baseline = in_turns(*(partial(best_time, fit, 1) for fit in fits))
    return Result(f"Replay in one {kind.__name__} fit", size, seconds, "no replay", baseline)


def cases() -> Iterator[Result]:
    for n in (2000, 200_000):
        size = f"{n:,} random rows, 44-22-11"
        result = compared("One MTLS-RED fit", size, random_flows(n), 1, 1, True)
        yield replace(result, peak_mb=peak_mb(once, n, 1, 1))

    usual = random_flows(20_000)
    for kind in (MTLSRED, DMTAE):
        yield replay_gain(kind, usual, "20,000 random rows, 44-22-11")
    for rows, sample in [
        ("random rows, 44-22-11", usual),
        ("real flows, 77-22-11", real_flows(20_000)),
    ]:
        if sample is None:
            continue
        for work, seeds, settings, mi in [
            ("One MTLS-RED fit", 1, 1, True),
            ("A sweep of 40: 8 betas, 5 seeds", 5, 8, True),
            ("A sweep of 40: 40 seeds", 40, 1, True),
            ("The sweep without MI: 8 lambdas, 5 seeds", 5, 8, False),
        ]:
            result = compared(work, f"20,000 {rows}", sample, seeds, settings, mi)
            memory = peak_mb(once, 20_000, 5, 8) if sample is usual and seeds == 5 and mi else None
            yield replace(result, peak_mb=memory)
