"""The updates of the full method. docs/method.md gives them as formulas."""

from importlib.util import find_spec

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

LEAST_MASS = 1e-18
_MOST_FUSED_REGIONS = 64  # more pairs than this do not fit one block's registers


def propagate(
    observed: Tensor, foreground: Tensor, background: Tensor, relations: Tensor, iterations: int
) -> tuple[Tensor, Tensor]:
    """The masses (..., 2, n) after `iterations` updates, by the fastest means at hand."""
    if observed.shape[-1] <= _MOST_FUSED_REGIONS and _runs_triton(observed.device):
        from sgg_perception.openset.fused import propagate_fused

        return propagate_fused(observed, foreground, background, relations, iterations, LEAST_MASS)
    return propagate_portable(observed, foreground, background, relations, iterations)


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


def _runs_triton(device: torch.device) -> bool:
    supported = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
    return supported and find_spec("triton") is not None


def _pair_masses(f: Tensor, b: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The mass of "both are objects", that of "one or both are not", and the first one's log."""
    log_f = f.log()
    return f * f.mT, torch.addcmul(f * b.mT, b, (f + b).mT), log_f + log_f.mT
