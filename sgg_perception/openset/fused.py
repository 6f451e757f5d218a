"""All the full method's updates in one Triton kernel. `propagation.py` is the readable version."""

from typing import TypeAlias

import torch
import triton
import triton.language as tl
from torch import Tensor

Block: TypeAlias = tl.tensor


def propagate_fused(
    observed: Tensor,
    foreground: Tensor,
    background: Tensor,
    relations: Tensor,
    iterations: int,
    least_mass: float,
) -> tuple[Tensor, Tensor]:
    count = observed.shape[-1]
    masses = torch.cat([foreground, background], -2)
    block = max(16, triton.next_power_of_2(count))
    _propagate[(masses.numel() // (4 * count),)](
        masses,
        observed.log().contiguous(),
        torch.log1p(-relations).contiguous(),
        relations.logit().contiguous(),
        count,
        iterations,
        least=least_mass,
        block=block,
        num_warps=block // 4,
    )
    return masses[..., :2, :], masses[..., 2:, :]


@triton.jit
def _log_z_b(f_i: Block, b_i: Block, f_j: Block, b_j: Block, unlinked: Block) -> Block:
    return tl.log(
        f_i[:, None] * (unlinked * f_j[None, :] + b_j[None, :])
        + b_i[:, None] * (f_j + b_j)[None, :]
    )


@triton.jit
def _pulls(
    f_i: Block,
    b_i: Block,
    f_j: Block,
    b_j: Block,
    linked: Block,
    unlinked: Block,
    log_linked: Block,
    log_unrelated: Block,
    odds: Block,
    others: Block,
) -> tuple[Block, ...]:
    """For one observed class at each end: what the pairs give their subjects, and their objects."""
    log_z_b = _log_z_b(f_i, b_i, f_j, b_j, unlinked)
    log_z_f = log_linked + tl.log(f_i)[:, None] + tl.log(f_j)[None, :]
    as_background = (log_unrelated - log_z_b) * others
    as_foreground = (odds + log_z_b - log_z_f) * linked * others
    return (
        tl.sum(as_background * (f_j + b_j)[None, :], 1),
        tl.sum(as_foreground * f_j[None, :], 1),
        tl.sum(as_background * (f_i + b_i)[:, None], 0),
        tl.sum(as_foreground * f_i[:, None], 0),
    )


@triton.jit
def _explained(
    f_i: Block,
    b_i: Block,
    share_i: Block,
    f_j: Block,
    b_j: Block,
    share_j: Block,
    unlinked: Block,
    log_linked: Block,
) -> Block:
    log_z_f = log_linked + tl.log(f_i)[:, None] + tl.log(f_j)[None, :]
    return share_i[:, None] * share_j[None, :] * (log_z_f - _log_z_b(f_i, b_i, f_j, b_j, unlinked))


@triton.jit(do_not_specialize=["count", "iterations"])
def _propagate(
    masses: Block,
    log_observed: Block,
    log_unrelated: Block,
    odds: Block,
    count: Block,
    iterations: Block,
    least: tl.constexpr,
    block: tl.constexpr,
) -> None:
    """One program an image. 0 and 1 name the observed class: known and background."""
    image, index = tl.program_id(0), tl.arange(0, block)
    real = index < count
    masses += image * 4 * count + index
    f0, f1 = tl.load(masses, real, 0.25), tl.load(masses + count, real, 0.25)
    b0, b1 = tl.load(masses + 2 * count, real, 0.25), tl.load(masses + 3 * count, real, 0.25)
    log_observed += image * 2 * count + index
    p0, p1 = tl.load(log_observed, real, 0.0), tl.load(log_observed + count, real, 0.0)
    paired = real[:, None] & real[None, :] & (index[:, None] != index[None, :])
    cells = (image * count + index[:, None]) * count + index[None, :]
    unrelated, related = (
        tl.load(log_unrelated + cells, paired, 0.0),
        tl.load(odds + cells, paired, 0.0),
    )
    others = tl.where(paired, 0.5 / (count - 1), 0.0)
    pair_odds = tl.zeros((block, block), tl.float32)

    for _ in range(iterations):
        linked, unlinked = tl.sigmoid(pair_odds), tl.sigmoid(-pair_odds)
        log_linked = tl.minimum(pair_odds, 0.0) - tl.log(1 + tl.exp(-tl.abs(pair_odds)))
        # s and t: the background and foreground sums of the subject; u and v: of the object.
        s00, t00, u00, v00 = _pulls(
            f0, b0, f0, b0, linked, unlinked, log_linked, unrelated, related, others
        )
        s01, t01, u01, v01 = _pulls(
            f0, b0, f1, b1, linked, unlinked, log_linked, unrelated, related, others
        )
        s10, t10, u10, v10 = _pulls(
            f1, b1, f0, b0, linked, unlinked, log_linked, unrelated, related, others
        )
        s11, t11, u11, v11 = _pulls(
            f1, b1, f1, b1, linked, unlinked, log_linked, unrelated, related, others
        )
        shared0, shared1 = p0 + s00 + s01 + u00 + u10, p1 + s10 + s11 + u01 + u11
        f0 = tl.log(f0) + shared0 + t00 + t01 + v00 + v10
        f1 = tl.log(f1) + shared1 + t10 + t11 + v01 + v11
        b0, b1 = tl.log(b0) + shared0, tl.log(b1) + shared1
        top = tl.maximum(tl.maximum(f0, f1), tl.maximum(b0, b1))
        f0, f1, b0, b1 = tl.exp(f0 - top), tl.exp(f1 - top), tl.exp(b0 - top), tl.exp(b1 - top)
        total = f0 + f1 + b0 + b1
        f0, f1 = tl.maximum(f0 / total, least), tl.maximum(f1 / total, least)
        b0, b1 = tl.maximum(b0 / total, least), tl.maximum(b1 / total, least)

        w0, w1 = f0 / (f0 + f1), f1 / (f0 + f1)
        pair_odds += related - (
            _explained(f0, b0, w0, f0, b0, w0, unlinked, log_linked)
            + _explained(f0, b0, w0, f1, b1, w1, unlinked, log_linked)
            + _explained(f1, b1, w1, f0, b0, w0, unlinked, log_linked)
            + _explained(f1, b1, w1, f1, b1, w1, unlinked, log_linked)
        )

    tl.store(masses, f0, real)
    tl.store(masses + count, f1, real)
    tl.store(masses + 2 * count, b0, real)
    tl.store(masses + 3 * count, b1, real)
