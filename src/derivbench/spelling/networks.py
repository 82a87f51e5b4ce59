"""The two character encoder-decoders. Each has `encode`, and `decode` for whole prefixes."""

import torch
from torch import Tensor, nn

PAD = 0


class Lstm(nn.Module):
    """A bidirectional encoder, and a decoder with Luong's attention."""

    def __init__(self, symbols: int, size: int = 96) -> None:
        super().__init__()
        self.embed = nn.Embedding(symbols, size // 2, PAD)
        self.forwards = nn.LSTM(size // 2, size // 2, batch_first=True)
        self.backwards = nn.LSTM(size // 2, size // 2, batch_first=True)
        self.decoder = nn.LSTM(size, size, batch_first=True)
        self.key = nn.Linear(size, size, bias=False)
        self.out = nn.Sequential(
            nn.Linear(2 * size + size // 2, size), nn.Tanh(), nn.Linear(size, symbols)
        )

    def encode(self, source: Tensor) -> Tensor:
        # Each word is reversed within its own length, so that padding never comes first.
        places = torch.arange(source.shape[1], device=source.device)
        mirror = ((source != PAD).sum(1, keepdim=True) - 1 - places) % source.shape[1]
        letters = self.embed(source)
        backwards = self.backwards(self.embed(source.gather(1, mirror)))[0]
        backwards = backwards.take_along_dim(mirror[..., None], 1)
        return torch.cat([self.forwards(letters)[0], backwards, letters], 2)

    def decode(self, source: Tensor, memory: Tensor, prefix: Tensor) -> Tensor:
        size = self.key.in_features
        summary = memory[:, :1, size // 2 : size].expand(-1, prefix.shape[1], -1)
        states = self.decoder(torch.cat([self.embed(prefix), summary], 2))[0]
        scores = self.key(states) @ memory[..., :size].transpose(1, 2)
        attention = scores.masked_fill((source == PAD)[:, None], -torch.inf).softmax(2)
        return self.out(torch.cat([states, attention @ memory], 2))


class Transformer(nn.Module):
    def __init__(self, symbols: int, size: int = 64, layers: int = 2) -> None:
        super().__init__()
        self.embed, self.out = nn.Embedding(symbols, size, PAD), nn.Linear(size, symbols)
        shape = {"d_model": size, "nhead": 4, "dim_feedforward": 2 * size, "dropout": 0.0}
        shape |= {"batch_first": True, "norm_first": True}
        self.encoder = nn.TransformerEncoder(
            nn.TransformerEncoderLayer(**shape),
            layers,
            nn.LayerNorm(size),
            enable_nested_tensor=False,
        )
        self.decoder = nn.TransformerDecoder(
            nn.TransformerDecoderLayer(**shape), layers, nn.LayerNorm(size)
        )

    def _placed(self, symbols: Tensor) -> Tensor:
        """With sinusoidal positions, whose longest wave suits words and not sentences."""
        half = self.embed.embedding_dim // 2
        speeds = 30.0 ** -torch.linspace(-0.2, 1, half, device=symbols.device)
        angles = torch.arange(symbols.shape[1], device=symbols.device)[:, None] * speeds
        return self.embed(symbols) + 1.5 * torch.cat([angles.sin(), angles.cos()], 1)

    def encode(self, source: Tensor) -> Tensor:
        return self.encoder(self._placed(source), src_key_padding_mask=source == PAD)

    def decode(self, source: Tensor, memory: Tensor, prefix: Tensor) -> Tensor:
        ahead = nn.Transformer.generate_square_subsequent_mask(prefix.shape[1], prefix.device)
        states = self.decoder(
            self._placed(prefix),
            memory,
            ahead,
            memory_key_padding_mask=source == PAD,
            tgt_is_causal=True,
        )
        return self.out(states)
