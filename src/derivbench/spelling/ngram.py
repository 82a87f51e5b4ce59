"""A character n-gram model of what is done to a word, given how it ends and begins."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from derivbench.spelling import edits
from derivbench.spelling.contract import Context, Example, Proposals, by_pattern
from derivbench.spelling.edits import Edit

HISTORY = 6
ALPHABET = 100  # shares the probability of a letter that was never seen


class Model:
    """Interpolated Witten-Bell smoothing. It learns to continue each context with its text."""

    def __init__(self, samples: Iterable[tuple[str, str]]) -> None:
        self._next: dict[str, Counter[str]] = defaultdict(Counter)
        for context, text in samples:
            for at, letter in enumerate(text):
                history = context + text[:at]
                for length in range(min(HISTORY, len(history)) + 1):
                    self._next[history[len(history) - length :]][letter] += 1

    def log_probability(self, context: str, text: str) -> float:
        total = 0.0
        for at, letter in enumerate(text):
            history = context + text[:at]
            probability = 1 / ALPHABET
            for length in range(min(HISTORY, len(history)) + 1):
                counts = self._next.get(history[len(history) - length :])
                if not counts:
                    break
                kinds = len(counts)
                probability = (counts[letter] + kinds * probability) / (counts.total() + kinds)
            total += math.log(probability)
        return total


def _sides(base: str, edit: Edit) -> list[tuple[str, str]]:
    """An edit as text that follows the base, and text that follows the base read backwards."""
    at_the_end = "\b" * len(edit.strip) + edit.suffix + "\t" + edit.change + "\n"
    at_the_start = "\b" * edit.recase + edit.prefix[::-1] + "\n"
    return [(base + "\0", at_the_end), (base[::-1] + "\0", at_the_start)]


def spell(train: Sequence[Example], test: Sequence[Example], context: Context) -> list[Proposals]:
    possible, models = {}, {}
    for pattern, pairs in by_pattern(train).items():
        made = [(p.base, edit) for p in pairs if (edit := edits.between(p.base, p.derived))]
        possible[pattern] = dict.fromkeys(edit for _, edit in made)
        samples = [_sides(base, edit) for base, edit in made]
        models[pattern] = [Model(end for end, _ in samples), Model(start for _, start in samples)]

    def score(example: Example, edit: Edit) -> float:
        both = zip(models[example.pattern], _sides(example.base, edit), strict=True)
        return sum(model.log_probability(*side) for model, side in both)

    return [
        edits.propose(example, possible[example.pattern], partial(score, example), context.lexicon)
        for example in test
    ]
