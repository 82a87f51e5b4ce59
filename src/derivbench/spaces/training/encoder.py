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
        for own, vectors in embed(words, settings, threads):
            lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
            writer.write_table(pa.table([own, lists], names=schema.names).cast(schema), 2048)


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
        states, own = output.hidden_states[settings.layer].cpu().numpy(), special == 0
        seen = own.cumsum(axis=1)
        chosen = {
            "mean": own,
            "first": own & (seen == 1),
            "last": own & (seen == seen[:, -1:]),
            "cls": np.broadcast_to(np.arange(own.shape[1]) == 0, own.shape),
        }[settings.pooling] & (own & (ids != tokenizer.unk_token_id)).any(axis=1, keepdims=True)
        return (states * chosen[..., None]).sum(axis=1) / chosen.sum(axis=1, keepdims=True).clip(
            min=1
        )

    with progress.meter("embedding", len(words)) as advance:
        for span in cpus.spans(len(words), STRETCH):
            own = list(words[span])
            coded = tokenizer(
                own,
                truncation=True,
                max_length=LONGEST,
                return_special_tokens_mask=True,
                split_special_tokens=True,
            )
            lengths = np.array([len(ids) for ids in coded["input_ids"]])
            vectors = np.zeros((len(own), model.config.hidden_size), np.float32)
            for length in np.unique(lengths[lengths > 0]).tolist():  # equal lengths need no padding
                alike = np.flatnonzero(lengths == length)
                for part in cpus.spans(
                    len(alike), TOKENS * (1 if device == "cpu" else 16) // length
                ):
                    ids, special = (
                        np.array([coded[key][at] for at in alike[part]])
                        for key in ("input_ids", "special_tokens_mask")
                    )
                    vectors[alike[part]] = pooled(ids, special)
                    advance(len(ids))
            yield own, vectors
