"""A Transformer encoder as a space: each word is embedded alone, without a context."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from derivbench.compute import cpus, pretrained
from derivbench.config.errors import InputError
from derivbench.config.spaces import EncoderSettings
from derivbench.io import atomic, progress

TOKENS = 1024  # in one batch on a CPU
STRETCH = 16_384  # words sorted by length together
LONGEST = 64


def write(words: Sequence[str], settings: EncoderSettings, target: Path, threads: int) -> None:
    schema = pa.schema({"word": pa.string(), "vector": pa.list_(pa.float32())})
    with atomic.replacing(target) as draft, pq.ParquetWriter(draft, schema) as writer:
        for stretch, vectors in embed(words, settings, threads):
            lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
            writer.write_table(pa.table([stretch, lists], names=schema.names).cast(schema), 2048)


def embed(
    words: Sequence[str], settings: EncoderSettings, threads: int
) -> Iterator[tuple[list[str], np.ndarray]]:
    """A word that is nothing but unknown tokens gets a zero vector, which the store drops."""
    tokenizer, model = pretrained.load("AutoModel", str(settings.encoder), settings.revision)
    import torch

    model = model.get_encoder() if model.config.is_encoder_decoder else model
    model.to(device := pretrained.device(threads))
    layers = model.config.num_hidden_layers
    if not -layers - 1 <= settings.layer <= layers:
        raise InputError(f"{settings.encoder} has the layers 0 to {layers}, not {settings.layer}")

    def pooled(ids: np.ndarray, special: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            output = model(input_ids=torch.tensor(ids, device=device), output_hidden_states=True)
        states = output.hidden_states[settings.layer].cpu().numpy()
        return _pool(states, special == 0, ids != tokenizer.unk_token_id, settings.pooling)

    tokens_at_once = TOKENS if device == "cpu" else 16 * TOKENS
    with progress.meter("embedding", len(words)) as advance:
        for span in cpus.spans(len(words), STRETCH):
            stretch = list(words[span])
            coded = tokenizer(
                stretch,
                truncation=True,
                max_length=LONGEST,
                return_special_tokens_mask=True,
                split_special_tokens=True,
            )
            lengths = np.array([len(ids) for ids in coded["input_ids"]])
            vectors = np.zeros((len(stretch), model.config.hidden_size), np.float32)
            for length in np.unique(lengths[lengths > 0]).tolist():  # equal lengths need no padding
                alike = np.flatnonzero(lengths == length)
                for part in cpus.spans(len(alike), tokens_at_once // length):
                    ids = np.array([coded["input_ids"][at] for at in alike[part]])
                    special = np.array([coded["special_tokens_mask"][at] for at in alike[part]])
                    vectors[alike[part]] = pooled(ids, special)
                    advance(len(ids))
            yield stretch, vectors


def _pool(states: np.ndarray, in_word: np.ndarray, known: np.ndarray, pooling: str) -> np.ndarray:
    """The mean state of the chosen tokens. Both masks are [word, token]."""
    place_in_word = in_word.cumsum(axis=1)
    chosen = {
        "mean": in_word,
        "first": in_word & (place_in_word == 1),
        "last": in_word & (place_in_word == place_in_word[:, -1:]),
        "cls": np.arange(in_word.shape[1]) == 0,
    }[pooling]
    has_known_token = (in_word & known).any(axis=1, keepdims=True)
    chosen = chosen & has_known_token
    totals = (states * chosen[..., None]).sum(axis=1)
    return totals / chosen.sum(axis=1, keepdims=True).clip(min=1)
