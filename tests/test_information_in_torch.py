"""The information measures inside other people's PyTorch code."""

from functools import partial

import pytest
import torch
from torch.autograd import forward_ad
from torch.autograd.functional import hessian, hvp
from torch.overrides import TorchFunctionMode
from torch.testing import assert_close

from domgen import joint_entropy, mutual_information, renyi_entropy
from domgen.measures.information import renyi


def sample(*shape, dtype=torch.float64):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)), dtype=dtype)


X, Z = sample(7, 4), sample(7, 3)


def kernel(rows, sigma):
    variance = rows.var(0, correction=0).sum() if sigma is None else sigma**2
    return torch.exp(-(rows[:, None] - rows).square().sum(-1) / (2 * variance))


def entropy(matrix, alpha):
    if alpha in (2, 3):
        return torch.linalg.matrix_power(matrix / len(matrix), alpha).trace().log2() / (1 - alpha)
    p = torch.linalg.eigvalsh(matrix / len(matrix))
    return -(p * p.log2()).sum() if alpha == 1 else (p**alpha).sum().log2() / (1 - alpha)


def definition(name, x, z, sigma=None, alpha=2):
    kx, kz = kernel(x, sigma), kernel(z, sigma)
    hx, hz, both = (entropy(each, alpha) for each in (kx, kz, kx * kz))
    return {"entropy": hz, "joint": both, "mutual": hx + hz - both}[name]


def measure(name, x, z, sigma=None, **options):
    if name == "entropy":
        return renyi_entropy(z, sigma=sigma, **options)
    function = joint_entropy if name == "joint" else mutual_information
    return function(x, z, sigma_x=sigma, sigma_z=sigma, **options)


every_measure = pytest.mark.parametrize("name", ["entropy", "joint", "mutual"])
both_widths = pytest.mark.parametrize("sigma", [None, 1.5])


@every_measure
@both_widths
@pytest.mark.parametrize("alpha", [0.5, 1, 1.01, 2, 3])
def test_second_derivatives(name, sigma, alpha):
    ours, right = (partial(f, name, sigma=sigma, alpha=alpha) for f in (measure, definition))
    expected = hessian(right, (X, Z))
    assert_close(hessian(ours, (X, Z)), expected)
    assert_close(torch.func.hessian(ours, argnums=1)(X, Z), expected[1][1])
    assert_close(hvp(ours, (X, Z), (X.cos(), Z.cos())), hvp(right, (X, Z), (X.cos(), Z.cos())))


@pytest.mark.parametrize("alpha", [1, 2])
def test_second_derivatives_in_the_width_and_through_an_encoder(alpha):
    def through(f):
        return hessian(
            lambda x, s: f("mutual", x, x.tanh()[:, :3], s, alpha=alpha), (X, X[0, 0].exp())
        )

    assert_close(through(measure), through(definition))


@both_widths
@pytest.mark.parametrize("alpha", [2, 3])
@pytest.mark.parametrize(
    "z", [Z[[0, 0, 1, 1, 2, 2, 2]], torch.eye(7).double()], ids=["repeats", "symmetric"]
)
def test_second_derivatives_where_eigenvalues_are_equal(z, alpha, sigma):
    ours, right = (partial(f, "mutual", X, sigma=sigma, alpha=alpha) for f in (measure, definition))
    assert_close(hessian(ours, z), hessian(right, z))


@pytest.mark.parametrize(
    ("n", "alpha", "estimator"), [(150, 0.5, "exact"), (150, 1, "exact"), (1030, 1, "lanczos")]
)
def test_curvature_where_most_eigenvalues_are_tiny(n, alpha, estimator):
    z = sample(n, 2)
    direction, step = (2 * z.flip(1)).sin(), 0.01
    below, at, above = (renyi_entropy(z + k * step * direction, alpha=alpha) for k in (-1, 0, 1))
    product = hvp(partial(renyi_entropy, alpha=alpha, estimator=estimator), z, direction)[1]
    assert_close((product * direction).sum(), (below - 2 * at + above) / step**2, rtol=0.01, atol=0)


def test_third_derivatives_are_right_at_order_two_and_nan_at_others():
    def third(f, alpha):
        t = torch.zeros((), dtype=torch.float64, requires_grad=True)
        value = f("mutual", X, Z + t * Z.cos(), alpha=alpha)
        for _ in range(3):
            (value,) = torch.autograd.grad(value, t, create_graph=True)
        return value

    assert_close(third(measure, 2), third(definition, 2))
    assert third(measure, 1).isnan()


@every_measure
@both_widths
@pytest.mark.parametrize("alpha", [1, 2])
def test_torch_func_and_forward_mode(name, sigma, alpha):
    ours, right = (partial(f, name, X, sigma=sigma, alpha=alpha) for f in (measure, definition))
    latents = sample(3, 7, 3)
    found, expected = (torch.vmap(torch.func.grad_and_value(f))(latents) for f in (ours, right))
    assert_close(found, expected)
    with torch.no_grad(), forward_ad.dual_level():
        tangent = forward_ad.unpack_dual(ours(forward_ad.make_dual(latents[0], Z))).tangent
    assert_close(tangent, (expected[0][0] * Z).sum())


def test_vmap_over_widths_gives_nan_for_one_that_is_not_positive():
    bits = torch.vmap(lambda sigma: renyi_entropy(Z, sigma=sigma))(torch.tensor([1.5, -1.5]))
    assert_close(bits[0], definition("entropy", X, Z, 1.5))
    assert bits[1].isnan()


def value_and_gradient(function, z):
    z = z.clone().requires_grad_()
    bits = function(z)
    return bits, torch.autograd.grad(bits.sum(), z)[0]


@pytest.mark.parametrize(
    ("name", "sigma", "alpha", "dynamic"),
    [("mutual", None, 2, True), ("joint", 1.5, 2, False), ("entropy", torch.tensor(1.5), 1, False)],
)
def test_compiles_to_one_graph(name, sigma, alpha, dynamic):
    torch.compiler.reset()
    x, latents = X.float().numpy(), sample(2, 7, 3, dtype=torch.float32)

    def loss(z):
        return measure(name, x, z, sigma, alpha=alpha)

    compiled = torch.compile(loss, fullgraph=True, dynamic=dynamic, backend="aot_eager")
    with torch.autocast("cpu"):
        found = value_and_gradient(compiled, latents)
    assert_close(found, value_and_gradient(loss, latents))


@pytest.mark.parametrize("alpha", [1, 2])
def test_an_input_made_in_inference_mode(alpha):
    with torch.inference_mode():
        x = X.clone()
    ours, right = (
        partial(measure, "mutual", x, alpha=alpha),
        partial(definition, "mutual", X, alpha=alpha),
    )
    assert_close(value_and_gradient(ours, Z), value_and_gradient(right, Z))
    assert_close(hessian(ours, Z), hessian(right, Z))


def test_the_plain_formula_can_serve_every_call(monkeypatch):
    monkeypatch.setattr(renyi, "_inside_torch_func", lambda: True)
    ours, right = (partial(f, "mutual", X) for f in (measure, definition))
    assert_close(value_and_gradient(ours, Z), value_and_gradient(right, Z))


@every_measure
@pytest.mark.parametrize("alpha", [1, 2])
@pytest.mark.parametrize(
    ("dtype", "unit"),
    [(torch.float32, unit) for unit in (1e-30, 1e-12, 1e25)]
    + [(torch.float64, unit) for unit in (1e-200, 1e-12, 1e200)],
)
def test_the_size_of_a_latent_does_not_matter(name, alpha, dtype, unit):
    def ours(z):
        return measure(name, X.to(dtype), unit * z, alpha=alpha)

    bits, slope = value_and_gradient(partial(definition, name, X, alpha=alpha), Z)
    assert_close(value_and_gradient(ours, Z.to(dtype)), (bits.to(dtype), slope.to(dtype)))
    assert_close(torch.func.grad(ours)(Z.to(dtype)), slope.to(dtype))


@pytest.mark.parametrize(
    "shapes",
    [
        [(8, 3, 5, 5)],
        [(8, 1, 20)],
        [(8, 3, 5, 5), (8, 4)],
        [(8, 3, 8, 8), (8, 4)],
        [(8, 8, 8), (8, 4)],
        [(8, 1, 5, 5), (8, 4, 5, 5)],
        [(8, 6, 1, 1), (8, 6, 1, 1)],
    ],
)
def test_a_batch_of_images_is_refused_until_it_is_flattened(shapes):
    name, x, z = (
        "entropy" if len(shapes) == 1 else "mutual",
        sample(*shapes[0]),
        sample(*shapes[-1]),
    )
    with pytest.raises(ValueError, match=r"flatten\(1\)"):
        measure(name, x, z)
    x, z = x.flatten(1), z.flatten(1)
    assert_close(measure(name, x, z), definition(name, x, z))


def test_the_estimate_ignores_the_default_dtype_and_device():
    z = sample(1030, 8, dtype=torch.float32)
    expected = renyi_entropy(z, sigma=2.0, alpha=1, estimator="lanczos")
    torch.set_default_dtype(torch.float64)
    try:
        with torch.device("meta"):
            assert renyi_entropy(z, sigma=2.0, alpha=1, estimator="lanczos") == expected
    finally:
        torch.set_default_dtype(torch.float32)


class OnMPS(torch.Tensor):
    """A CPU tensor that claims to be on Apple's device."""

    device, is_cpu = torch.device("mps"), False


class WithoutFloat64(TorchFunctionMode):
    """Moves tensors to and from `OnMPS`, and refuses float64 there, as the device does."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        target = torch.device("cpu") if function is torch.Tensor.cpu else None
        if function is torch.Tensor.to and isinstance(args[1], torch.device):
            target = args[1]
        if target is None:
            result = function(*args, **kwargs or {})
        else:
            result = args[0].as_subclass(OnMPS if target.type == "mps" else torch.Tensor)
        if isinstance(result, OnMPS) and result.dtype == torch.float64:
            raise TypeError("MPS has no float64")
        return result


@pytest.mark.parametrize("alpha", [1, 2])
@pytest.mark.parametrize("sigma", [None, 0.01])
def test_a_simulated_mps_device_never_holds_float64(sigma, alpha):
    labels, z = torch.arange(600) % 3, sample(600, 2, dtype=torch.float32)
    expected = measure("mutual", labels, z, sigma, alpha=alpha).item()
    with WithoutFloat64():
        bits = measure(
            "mutual", labels.as_subclass(OnMPS), z.as_subclass(OnMPS), sigma, alpha=alpha
        )
    assert isinstance(bits, OnMPS) and bits.item() == pytest.approx(expected)
