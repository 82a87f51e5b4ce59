"""How a base's spelling turns into its derived word's."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from derivbench.spelling.contract import Example, Lexicon, Proposals

LONGEST_PREFIX = 15
CHANGE_COST = 1.5  # in kept letters


class Edit(NamedTuple):
    prefix: str
    recase: bool  # of the base's first letter, as in Glück, Unglück
    change: str  # two letters: the stem's last of the one becomes the other, as in Haus, Häuschen
    strip: str
    suffix: str

    def apply(self, base: str) -> str | None:
        if not base.endswith(self.strip) or len(base) == len(self.strip):
            return None
        stem = base[: len(base) - len(self.strip)]
        stem = stem[0].swapcase() + stem[1:] if self.recase else stem
        if self.change:
            before, found, after = stem.rpartition(self.change[0])
            if not found:
                return None
            stem = before + self.change[1] + after
        return self.prefix + stem + self.suffix

    def __str__(self) -> str:
        steps = []
        if self.prefix:
            steps.append(f"put {self.prefix}- in front")
        if self.recase:
            steps.append("switch the first letter's case")
        if self.change:
            steps.append(f"turn the last {self.change[0]} into {self.change[1]}")
        if self.strip and self.suffix:
            steps.append(f"-{self.strip} → -{self.suffix}")
        elif self.strip:
            steps.append(f"drop -{self.strip}")
        elif self.suffix:
            steps.append(f"add -{self.suffix}")
        return ", ".join(steps) or "keep it"


@cache
def between(base: str, derived: str) -> Edit | None:
    """The edit that keeps most of the base, if any keeps a letter."""
    options = []
    for start in range(min(len(derived), LONGEST_PREFIX + 1)):
        prefix, rest = derived[:start], derived[start:]
        recase = rest[0] != base[0] and rest[0].swapcase() == base[0]
        stem = rest[0] + base[1:] if recase else base
        first, second = _first_differences(stem, rest)
        ways = [(first, "")]
        if second > first + 1:  # the words agree again after one changed letter
            ways.append((second, stem[first] + rest[first]))
        for kept, change in ways:
            edit = Edit(prefix, recase, change, stem[kept:], rest[kept:])
            if edit.apply(base) == derived:
                cost = CHANGE_COST - kept if change else -kept
                options.append((cost, start, edit))
    return min(options)[-1] if options else None


def _first_differences(stem: str, rest: str) -> list[int]:
    """The first two places where the words differ. The shorter word's end counts as one."""
    end = min(len(stem), len(rest))
    differing = [at for at in range(end) if stem[at] != rest[at]]
    return [*differing, end, end][:2]


def propose(
    example: Example, edits: Iterable[Edit], score: Callable[[Edit], float], lexicon: Lexicon
) -> Proposals:
    """The words of the lexicon that the edits make, each with its best edit's score."""
    proposals: Proposals = {}
    for edit in edits:
        if (word := edit.apply(example.base)) and lexicon.admits(word, example):
            proposals[word] = max(score(edit), proposals.get(word, -float("inf")))
    return proposals
