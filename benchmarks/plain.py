"""The baseline: matrix-based information and MTLS-RED as they are usually written in PyTorch.

Full Gram matrices by matrix product, the Frobenius norm, autograd, `nn.Linear` and Adam, with one
model after another. It computes the same quantities as domgen does.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from benchmarks.harness import best_time


def gram(x: Tensor) -> Tensor:
    variance = x.var(0, correction=0).sum()
    norms = x.square().sum(1)
    distances = norms[:, None] + norms[None] - 2 * x @ x.T
    return torch.exp(distances * (-0.5 / variance))


def entropy(kernel: Tensor, alpha: float) -> Tensor:
    if alpha == 2:
        return -2 * torch.log2(torch.linalg.matrix_norm(kernel) / len(kernel))
    eigenvalues = torch.linalg.eigvalsh(kernel).clamp(min=1e-30) / len(kernel)
    if alpha == 1:
        return -torch.sum(eigenvalues * eigenvalues.log2())
    return torch.log2(eigenvalues.pow(alpha).sum()) / (1 - alpha)


def mutual_information(x: Tensor, z: Tensor, alpha: float = 2) -> Tensor:
    kx, kz = gram(x), gram(z)
    return entropy(kx, alpha) + entropy(kz, alpha) - entropy(kx * kz, alpha)


def fit(x: Tensor, y: Tensor, beta: float, steps: int, batch_size: int = 200) -> float:
    """Train one d-22-11 network on scaled rows, and return its last loss."""
    d = x.shape[1]
    encoder = nn.Sequential(nn.Linear(d, 22), nn.ReLU(), nn.Linear(22, 11))
    decoder = nn.Sequential(nn.Linear(11, 22), nn.ReLU(), nn.Linear(22, d))
    head = nn.Linear(11, 2)
    network = nn.ModuleList([encoder, decoder, head]).to(x.device)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.005)
    per_epoch = len(x) // batch_size
    for step in range(steps):
        if step % per_epoch == 0:
            order = torch.randperm(len(x), device=x.device).split(batch_size)  # type: ignore[no-untyped-call]
        rows = order[step % per_epoch]
        batch = x[rows]
        z = encoder(batch)
        loss = nn.functional.cross_entropy(head(z), y[rows])
        loss = loss + 0.6 * nn.functional.mse_loss(decoder(z), batch)
        if beta:
            loss = loss + beta * mutual_information(batch, z)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    return loss.item()


def at_best_threads(work: Callable[[], object], repeats: int = 2) -> float:
    """The time of `work` on one thread or on all of them, whichever is shorter."""
    most, times = torch.get_num_threads(), []
    for threads in sorted({1, most}):
        torch.set_num_threads(threads)
        times.append(best_time(work, repeats))
    return min(times)
