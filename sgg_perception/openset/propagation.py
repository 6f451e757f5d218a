"""The updates of the full method. docs/method.md gives them as formulas."""

import logging
from importlib.util import find_spec

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from sgg_perception.errors import in_one_line

LEAST_MASS = 1e-18
_FUSED_SIZES = 16, 32, 64  # more pairs than this do not fit one block's registers
_CHECKED_ITERATIONS, _TOLERANCE = 5, 1e-3

kernel_problems: dict[tuple[torch.device, int], str] = {}
"""For each device and size at which the Triton kernel was tried: why it is not used, or ""."""

_log = logging.getLogger(__name__)


def propagate(
    observed: Tensor, foreground: Tensor, background: Tensor, relations: Tensor, iterations: int
) -> tuple[Tensor, Tensor]:
    """The masses (..., 2, n) after `iterations` updates, by the fastest means that works here."""
    size = next((size for size in _FUSED_SIZES if size >= observed.shape[-1]), None)
    fused = size and _runs_triton(observed.device) and not _kernel_problem(observed.device, size)
    run = _propagate_fused if fused else propagate_portable
    return run(observed, foreground, background, relations, iterations)


def propagate_portable(
    observed: Tensor, foreground: Tensor, background: Tensor, relations: Tensor, iterations: int
) -> tuple[Tensor, Tensor]:
    # Each region appears twice, once for each observed class, so that the sums over pairs and
    # observed classes are products with 2n x 2n matrices.
    count = observed.shape[-1]
    others = (1 - torch.eye(count, device=observed.device)).tile(2, 2) / (2 * (count - 1))
    log_unrelated = torch.log1p(-relations).tile(2, 2)
    related_odds = relations.logit().tile(2, 2)
    log_observed = observed.log().flatten(-2)[..., None]
    f, b = foreground.flatten(-2)[..., None], background.flatten(-2)[..., None]
    pair_odds = torch.zeros_like(related_odds)
    both, either, log_both = _pair_masses(f, b)

    for _ in range(iterations):
        linked, unlinked, log_linked = (
            pair_odds.sigmoid(),
            (-pair_odds).sigmoid(),
            logsigmoid(pair_odds),
        )
        # As a sum of positive terms: taking Z_f from the whole loses it in float32.
        log_z_b = torch.addcmul(either, unlinked, both).log_()
        as_background = (log_unrelated - log_z_b).mul_(others)
        as_foreground = (
            (related_odds + log_z_b).sub_(log_linked).sub_(log_both).mul_(linked * others)
        )
        shared = log_observed + (as_background + as_background.mT) @ (f + b)
        gains = f.log() + shared + (as_foreground + as_foreground.mT) @ f
        masses = torch.cat([gains, b.log() + shared], -2).unflatten(-2, (4, count)).softmax(-3)
        f, b = masses.clamp_(min=LEAST_MASS).flatten(-3, -2).chunk(2, -2)

        both, either, log_both = _pair_masses(f, b)
        odds = (log_linked + log_both).sub_(torch.addcmul(either, unlinked, both).log_())
        shares = f / (f + f.roll(count, -2))
        odds.mul_(shares * shares.mT)
        odds = odds + odds.roll(count, -2)
        pair_odds = (pair_odds + related_odds).sub_(odds + odds.roll(count, -1))
    return f.reshape(observed.shape), b.reshape(observed.shape)


def _propagate_fused(
    observed: Tensor, foreground: Tensor, background: Tensor, relations: Tensor, iterations: int
) -> tuple[Tensor, Tensor]:
    from sgg_perception.openset.fused import propagate_fused

    return propagate_fused(observed, foreground, background, relations, iterations, LEAST_MASS)


def _kernel_problem(device: torch.device, size: int) -> str:
    """The first call compiles the kernel, and compares it with the portable version."""
    if (device, size) not in kernel_problems:
        random = torch.rand(size + 1, size, generator=torch.Generator().manual_seed(0))
        known, relations = (0.01 + 0.98 * random).to(device).split([1, size])
        observed = torch.cat([known, 1 - known])
        case = observed, 0.3 * observed, torch.full_like(observed, 0.35), relations
        try:
            got = torch.cat(_propagate_fused(*case, _CHECKED_ITERATIONS))
            wanted = torch.cat(propagate_portable(*case, _CHECKED_ITERATIONS))
            cause = "" if torch.allclose(got, wanted, atol=_TOLERANCE) else "its results are wrong"
        except Exception as error:  # Triton, its C compiler and the driver each fail in their way
            cause = in_one_line(error)
        kernel_problems[device, size] = cause and f"Not using the Triton kernel: {cause}"
        if cause:
            _log.warning("%s", kernel_problems[device, size])
    return kernel_problems[device, size]


def _runs_triton(device: torch.device) -> bool:
    supported = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
    return supported and find_spec("triton") is not None


def _pair_masses(f: Tensor, b: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The mass of "both are objects", that of "one or both are not", and the first one's log."""
    log_f = f.log()
    return f * f.mT, torch.addcmul(f * b.mT, b, (f + b).mT), log_f + log_f.mT
