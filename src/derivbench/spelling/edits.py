"""How a base's spelling turns into its derived word's."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from derivbench.spelling.contract import Example, Lexicon, Proposals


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
        steps = [f"put {self.prefix}- in front"] * bool(self.prefix)
        steps += ["switch the first letter's case"] * self.recase
        steps += ["turn the last {} into {}".format(*self.change)] if self.change else []
        if self.strip:
            steps.append(
                f"-{self.strip} → -{self.suffix}" if self.suffix else f"drop -{self.strip}"
            )
        elif self.suffix:
            steps.append(f"add -{self.suffix}")
        return ", ".join(steps) or "keep it"


@cache
def between(base: str, derived: str) -> Edit | None:
    """The edit that keeps most of the base, if any keeps a letter."""
    options = []
    for start in range(min(len(derived), 16)):
        recase = derived[start] != base[0] == derived[start].swapcase()
        stem, rest = (derived[start] + base[1:] if recase else base), derived[start:]
        differing = [at for at, (a, b) in enumerate(zip(stem, rest, strict=False)) if a != b]
        first, second = [*differing, *[min(len(stem), len(rest))] * 2][:2]
        for kept, change in (
            (first, ""),
            (second, stem[first : first + 1] + rest[first : first + 1]),
        ):
            edit = Edit(derived[:start], recase, change, stem[kept:], rest[kept:])
            if (not change or second > first + 1) and edit.apply(base) == derived:
                options.append((1.5 * bool(change) - kept, start, edit))
    return min(options)[-1] if options else None


def propose(
    example: Example, edits: Iterable[Edit], score: Callable[[Edit], float], lexicon: Lexicon
) -> Proposals:
    """The words of the lexicon that the edits make, each with its best edit's score."""
    proposals: Proposals = {}
    for edit in edits:
        if (word := edit.apply(example.base)) and lexicon.admits(word, example):
            proposals[word] = max(score(edit), proposals.get(word, -float("inf")))
    return proposals
