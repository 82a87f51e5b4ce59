"""A pretrained causal language model that scores the other models' candidates.

Every further token lowers a line's probability, so the plain probability prefers fragments (Lamm
gives Lam, not Lämmchen). Two corrections make up for that: a share of the word's prior is taken
off, and each letter earns a bonus. Their weights are chosen on training pairs.
"""

import copy
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import torch

from derivbench.compute import cpus, pretrained
from derivbench.spelling import rules
from derivbench.spelling.contract import Context, Example, Lexicon, Proposals, by_pattern

BATCH = 48
TRIED_PAIRS = 96  # of one fold, shared evenly among the patterns
PRIOR_SHARES = (0, 0.25, 0.5, 0.75, 1)
LETTER_BONUSES = (0, 0.5, 1, 1.5, 2, 3)
WEIGHTS = np.array([(1, -share, bonus) for share, bonus in product(PRIOR_SHARES, LETTER_BONUSES)])
"""The ways to add up a word's log probability, its log prior and its length."""


def spell(train: Sequence[Example], test: Sequence[Example], context: Context) -> list[Proposals]:
    """The prompt is a seeded draw of the pattern's training pairs, as lines "base: derived"."""
    patterns = by_pattern(train)
    quota = max(TRIED_PAIRS // len(patterns), 1)
    prompts, tried = {}, []
    for pattern, pairs in patterns.items():
        shuffled = [pairs[at] for at in context.random().permutation(len(pairs))]
        shots = context.settings.shots
        prompts[pattern] = "".join(f" {pair.base}: {pair.derived}\n" for pair in shuffled[:shots])
        tried += shuffled[shots : shots + quota]
    tried = _with_rivals(tried, train, context)
    weights = best_weights(_evidence(tried, prompts, context))
    return [
        dict(zip(example.offered, (evidence @ weights).tolist(), strict=True))
        for example, evidence in zip(test, _evidence(test, prompts, context), strict=True)
    ]


def best_weights(evidence: Sequence[np.ndarray]) -> np.ndarray:
    """Those that put most answers first. Each list of `evidence` starts with its answer."""
    hits = np.zeros(len(WEIGHTS))
    for words in evidence:
        scores = words @ WEIGHTS.T
        hits += (scores[0] > scores[1:]).all(axis=0)
    return WEIGHTS[hits.argmax()]


def _with_rivals(tried: list[Example], train: Sequence[Example], context: Context) -> list[Example]:
    """Offer each training pair its answer, what `rules` proposes, and words that begin alike.

    What other models offered for a training pair cannot be used: they had seen the test fold.
    """
    held_out = set(tried)
    proposed = rules.spell([pair for pair in train if pair not in held_out], tried, context)
    offers = []
    for pair, proposals in zip(tried, proposed, strict=True):
        best = sorted(proposals, key=proposals.__getitem__, reverse=True)
        words = [pair.derived, *best[: context.settings.shortlist], *_alike(pair, context.lexicon)]
        offers.append(pair._replace(offered=tuple(dict.fromkeys(words))))
    return offers


def _alike(pair: Example, lexicon: Lexicon) -> list[str]:
    """Shorter and longer rivals, as a beam search finds them, so that neither length is safe."""
    rivals = []
    for word in (pair.base, pair.derived):
        beginnings = (word[:length] for length in range(len(word) - 1, 0, -1))
        rivals += [start for start in beginnings if lexicon.admits(start, pair)][:1]
        rivals += [longer for longer in lexicon.after(word, 1) if lexicon.admits(longer, pair)]
    return rivals


def _evidence(
    examples: Sequence[Example], prompts: dict[int, str], context: Context
) -> list[np.ndarray]:
    """For each example, [offered word, (log probability, log prior, letters)]."""
    tokenizer, model = _loaded(context.settings.language_model, context.threads)

    def score(prompt: str, lines: list[str]) -> list[float]:
        coded = tokenizer(lines, add_special_tokens=False)["input_ids"]
        return log_probabilities(model, tokenizer(prompt)["input_ids"], coded)

    evidence = [np.zeros((len(example.offered), 3)) for example in examples]
    for pattern, prompt in prompts.items():
        asked = [
            (at, place, word)
            for at, example in enumerate(examples)
            if example.pattern == pattern and len(example.offered) > 1
            for place, word in enumerate(example.offered)
        ]
        if asked:
            given_base = score(prompt, [f" {examples[at].base}: {word}\n" for at, _, word in asked])
            alone = score("word:", [f" {word}\n" for _, _, word in asked])
            for (at, place, word), probability, prior in zip(asked, given_base, alone, strict=True):
                evidence[at][place] = probability, prior, len(word)
    return evidence


@cache
def _loaded(name: str, threads: int) -> tuple[Any, Any]:
    tokenizer, model = pretrained.load("AutoModelForCausalLM", name)
    return tokenizer, model.to(pretrained.device(threads))


def log_probabilities(model: Any, prompt: list[int], lines: list[list[int]]) -> list[float]:
    """Of each line after the prompt, which is run only once."""
    scores = [0.0] * len(lines)
    with torch.inference_mode():
        start = model(torch.tensor([prompt], device=model.device), use_cache=True)
        opening = start.logits[0, -1].log_softmax(0)
        order = sorted(range(len(lines)), key=lambda at: len(lines[at]))
        for span in cpus.spans(len(order), BATCH):
            batch = [torch.tensor(lines[at], device=model.device) for at in order[span]]
            # Padding comes last, so no real token attends to it.
            ids = torch.nn.utils.rnn.pad_sequence(batch, batch_first=True)
            past = copy.deepcopy(start.cache)
            past.batch_repeat_interleave(len(batch))
            logits = model(ids[:, :-1], cache=past).logits
            for at, line, line_logits in zip(order[span], batch, logits, strict=True):
                rest = torch.nn.functional.cross_entropy(
                    line_logits[: len(line) - 1], line[1:], reduction="sum"
                )
                scores[at] = float(opening[line[0]] - rest)
    return scores
