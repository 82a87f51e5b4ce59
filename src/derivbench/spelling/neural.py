"""One training loop and one beam search for both neural models."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from derivbench.compute import cpus, pretrained
from derivbench.spelling import edits
from derivbench.spelling.contract import Context, Example, Proposals
from derivbench.spelling.networks import PAD, Lstm, Transformer

START, END, UNKNOWN = 1, 2, 3
BATCH = 64
RATE = 0.008
INVENTED = 0.4
"""The share of pairs whose stem gets random letters, which teaches copying from few pairs."""
LONGEST = 64  # letters that a model reads or writes


class _Alphabet:
    def __init__(self, train: Sequence[Example], device: str) -> None:
        self.letters = sorted({letter for pair in train for letter in pair.base + pair.derived})
        symbols = [*self.letters, *sorted({pair.pattern for pair in train})]
        self.ids: dict[Any, int] = {symbol: at for at, symbol in enumerate(symbols, UNKNOWN + 1)}
        self._device = device

    def padded(self, words: Sequence[tuple[int, str]], end: bool = True) -> Any:
        """Each word between its first symbol and END."""
        rows = []
        for first, word in words:
            letters = [self.ids.get(letter, UNKNOWN) for letter in word[:LONGEST]]
            rows.append([first, *letters, END] if end else [first, *letters])
        width = max(map(len, rows))
        return torch.tensor([row + [PAD] * (width - len(row)) for row in rows], device=self._device)

    def sources(self, examples: Sequence[Example]) -> Any:
        return self.padded([(self.ids[example.pattern], example.base) for example in examples])


def _batches(
    train: Sequence[Example], letters: list[str], random: np.random.Generator
) -> Iterator[list[Example]]:
    """Endless, with small patterns drawn more often, and words of like length together."""
    patterns = np.array([pair.pattern for pair in train])
    chances = np.bincount(patterns)[patterns] ** -0.5
    chances /= chances.sum()
    while True:
        drawn = [train[at] for at in random.choice(len(train), 16 * BATCH, p=chances)]
        drawn = [_invented(p, letters, random) if random.random() < INVENTED else p for p in drawn]
        drawn.sort(key=lambda pair: len(pair.derived))
        yield from (drawn[n * BATCH : (n + 1) * BATCH] for n in random.permutation(16))


def _invented(pair: Example, letters: list[str], random: np.random.Generator) -> Example:
    """As Anastasopoulos and Neubig (2019) do, away from the letters that the affix depends on."""
    if not (edit := edits.between(pair.base, pair.derived)):
        return pair
    if edit.prefix:
        first, last = 2, len(pair.base)
    else:
        first, last = 0, len(pair.base) - len(edit.strip) - 2
    lots = random.integers(2 * len(letters), size=len(pair.base)).tolist()
    base = "".join(
        letters[lot] if first <= at < last and lot < len(letters) else letter
        for at, (letter, lot) in enumerate(zip(pair.base, lots, strict=True))
    )
    derived = edit.apply(base)
    return pair._replace(base=base, derived=derived) if derived and not edit.change else pair


def _train(network: Any, alphabet: _Alphabet, train: Sequence[Example], context: Context) -> None:
    steps = context.settings.steps
    optimizer = torch.optim.AdamW(network.parameters(), RATE, (0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda n: min(10 * (n + 1), steps - n) / steps
    )
    for batch in islice(_batches(train, alphabet.letters, context.random()), steps):
        source = alphabet.sources(batch)
        target = alphabet.padded([(START, pair.derived) for pair in batch])
        logits = network.decode(source, network.encode(source), target[:, :-1])
        loss = functional.cross_entropy(
            logits.flatten(0, 1), target[:, 1:].flatten(), ignore_index=PAD
        )
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1, foreach=True)
        optimizer.step()
        schedule.step()


def _search(
    network: Any, alphabet: _Alphabet, test: Sequence[Example], context: Context
) -> list[Proposals]:
    """A beam search that writes only words of the lexicon."""
    lexicon, width = context.lexicon, context.settings.beam
    source = alphabet.sources(test)
    memory = network.encode(source)
    found: list[Proposals] = [{} for _ in test]
    beams = [(at, "", 0.0) for at in range(len(test))]
    while beams and len(beams[0][1]) < LONGEST:
        owners = [at for at, _, _ in beams]
        prefixes = alphabet.padded([(START, start) for _, start, _ in beams], end=False)
        scores = network.decode(source[owners], memory[owners], prefixes)[:, -1].log_softmax(1)
        longer: list[list[tuple[float, str]]] = [[] for _ in test]
        for (at, start, so_far), next_scores in zip(beams, scores.tolist(), strict=True):
            if lexicon.admits(start, test[at]):
                found[at][start] = so_far + next_scores[END]
            longer[at] += [
                (so_far + next_scores[alphabet.ids.get(c, UNKNOWN)], start + c)
                for c in lexicon.following(start)
            ]
        beams = []
        for at, options in enumerate(longer):
            found[at] = dict(heapq.nlargest(width, found[at].items(), key=lambda item: item[1]))
            bar = min(found[at].values()) if len(found[at]) == width else -np.inf
            beams += [
                (at, start, score) for score, start in heapq.nlargest(width, options) if score > bar
            ]
    return found


def spell(
    name: str, train: Sequence[Example], test: Sequence[Example], context: Context
) -> list[Proposals]:
    """One network learns all of the dataset's patterns, and is told the pattern first."""
    device = pretrained.device(1)  # too small to gain from threads, which would also vary the sums
    torch.manual_seed(context.seed)
    alphabet = _Alphabet(train, device)
    architecture = {"lstm": Lstm, "transformer": Transformer}[name]
    network = architecture(len(alphabet.ids) + UNKNOWN + 1).to(device)
    _train(network, alphabet, train, context)
    network.eval()
    found = []
    with torch.inference_mode():
        for span in cpus.spans(len(test), 64):
            found += _search(network, alphabet, test[span], context)
    return found
