"""DETR's encoder and decoder, for inference on unpadded images."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH = 256
_HEADS = 8
_HIDDEN = 2048


class Linear(nn.Linear):
    """A linear layer and a ReLU as one unit, which a runtime can replace.

    Only attention reads the output of one that is `for_attention`, so half precision serves it.
    """

    def __init__(
        self, inputs: int, outputs: int, relu: bool = False, for_attention: bool = False
    ) -> None:
        super().__init__(inputs, outputs)
        self.relu, self.for_attention = relu, for_attention

    def forward(self, features: Tensor) -> Tensor:
        result = super().forward(features)
        return result.relu_() if self.relu else result


def as_tokens(grid: Tensor) -> Tensor:
    """(B, channels, rows, columns) to (B, cells, channels)."""
    return grid.permute(0, 2, 3, 1).flatten(1, 2)


def as_map(tokens: Tensor, rows: int, columns: int) -> Tensor:
    return tokens.reshape(tokens.shape[0], rows, columns, tokens.shape[2]).permute(0, 3, 1, 2)


def attend(queries: Tensor, keys: Tensor, values: Tensor, heads: int, head_width: int) -> Tensor:
    """Multi-head attention on tokens (B, n, heads * head_width)."""
    batch = queries.shape[0]
    q, k, v = (
        tokens.reshape(batch, -1, heads, head_width).transpose(1, 2)
        for tokens in (queries, keys, values)
    )
    attended = functional.scaled_dot_product_attention(q, k, v)
    return attended.transpose(1, 2).reshape(batch, -1, heads * head_width)


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj, self.k_proj, self.v_proj = (
            Linear(WIDTH, WIDTH, for_attention=True) for _ in range(3)
        )
        self.out_proj = Linear(WIDTH, WIDTH)

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        projected = self.q_proj(queries), self.k_proj(keys), self.v_proj(values)
        result: Tensor = self.out_proj(attend(*projected, _HEADS, WIDTH // _HEADS))
        return result


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.self_attn = Attention()
        self.self_attn_layer_norm = nn.LayerNorm(WIDTH)
        self.fc1 = Linear(WIDTH, _HIDDEN, relu=True)
        self.fc2 = Linear(_HIDDEN, WIDTH)
        self.final_layer_norm = nn.LayerNorm(WIDTH)

    def attend_to_self(self, tokens: Tensor, positions: Tensor) -> Tensor:
        placed = tokens + positions
        result: Tensor = self.self_attn_layer_norm(tokens + self.self_attn(placed, placed, tokens))
        return result

    def feed_forward(self, tokens: Tensor) -> Tensor:
        result: Tensor = self.final_layer_norm(tokens + self.fc2(self.fc1(tokens)))
        return result


class EncoderLayer(_Layer):
    def forward(self, tokens: Tensor, positions: Tensor) -> Tensor:
        return self.feed_forward(self.attend_to_self(tokens, positions))


class DecoderLayer(_Layer):
    def __init__(self) -> None:
        super().__init__()
        self.encoder_attn = Attention()
        self.encoder_attn_layer_norm = nn.LayerNorm(WIDTH)

    def forward(self, queries: Tensor, positions: Tensor, keys: Tensor, memory: Tensor) -> Tensor:
        queries = self.attend_to_self(queries, positions)
        found = self.encoder_attn(queries + positions, keys, memory)
        return self.feed_forward(self.encoder_attn_layer_norm(queries + found))


def sine_positions(rows: int, columns: int, device: torch.device) -> Tensor:
    """DETR's position code for each cell of a map: (rows * columns, WIDTH)."""
    pairs = WIDTH // 4
    frequencies = 10_000 ** (-torch.arange(pairs, device=device) / pairs)

    def along(cells: int) -> Tensor:
        turns = torch.arange(1, cells + 1, device=device) * (2 * math.pi / cells)
        angles = turns[:, None] * frequencies
        return torch.stack([angles.sin(), angles.cos()], -1).reshape(-1, 2 * pairs)

    y, x = along(rows)[:, None].expand(-1, columns, -1), along(columns).expand(rows, -1, -1)
    return torch.cat([y, x], -1).reshape(-1, WIDTH)
