"""A pretrained causal language model that scores the other models' candidates."""

import copy
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch

from derivbench.compute import cpus, pretrained
from derivbench.spelling.contract import Context, Example, Proposals, by_pattern

BATCH = 48


@cache
def _loaded(name: str, threads: int) -> tuple[Any, Any]:
    tokenizer, model = pretrained.load("AutoModelForCausalLM", name)
    return tokenizer, model.to(pretrained.device(threads))


def spell(train: Sequence[Example], test: Sequence[Example], context: Context) -> list[Proposals]:
    """The prompt is a seeded draw of the pattern's training pairs, as lines "base: derived"."""
    tokenizer, model = _loaded(context.settings.language_model, context.threads)
    found: list[Proposals] = [dict.fromkeys(example.offered, 0.0) for example in test]
    for pattern, pairs in by_pattern(train).items():
        shown = [
            pairs[at] for at in context.random().permutation(len(pairs))[: context.settings.shots]
        ]
        prompt = tokenizer("".join(f" {pair.base}: {pair.derived}\n" for pair in shown))[
            "input_ids"
        ]
        asked = [
            (at, word)
            for at, e in enumerate(test)
            if e.pattern == pattern and len(e.offered) > 1
            for word in e.offered
        ]
        if asked:
            lines = [f" {test[at].base}: {word}\n" for at, word in asked]
            coded = tokenizer(lines, add_special_tokens=False)["input_ids"]
            for (at, word), score in zip(
                asked, log_probabilities(model, prompt, coded), strict=True
            ):
                found[at][word] = score
    return found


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
            for at, line, own in zip(order[span], batch, logits, strict=True):
                rest = torch.nn.functional.cross_entropy(
                    own[: len(line) - 1], line[1:], reduction="sum"
                )
                scores[at] = float(opening[line[0]] - rest)
    return scores
