"""If-then rewrite rules, ranked by confidence as in Albright and Hayes (2003)."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from derivbench.spelling import edits
from derivbench.spelling.contract import Context, Example, Lexicon, Proposals, by_pattern
from derivbench.spelling.edits import Edit

ENDING, BEGINNING = 5, 2  # the longest conditions, in letters
Condition = tuple[str, str]


class Rule(NamedTuple):
    condition: Condition  # what the base begins and ends with
    edit: Edit
    right: int
    tried: int  # training bases for which it makes a word of the lexicon

    @property
    def confidence(self) -> float:
        """The lower end of Wilson's interval at one standard deviation."""
        n = self.tried
        share = self.right / n
        margin = math.sqrt(share * (1 - share) / n + 1 / (4 * n * n))
        return (share + 1 / (2 * n) - margin) / (1 + 1 / n)

    def when(self) -> str:
        begins, ends = self.condition
        if begins:
            return f"begins with {begins}-"
        return f"ends in -{ends}" if ends else "always"


def _conditions(base: str) -> Iterator[Condition]:
    """From the general to the particular."""
    yield "", ""
    yield from (("", base[-n:]) for n in range(1, min(ENDING, len(base)) + 1))
    yield from ((base[:n], "") for n in range(1, min(BEGINNING, len(base)) + 1))


def induce(pairs: Sequence[Example], lexicon: Lexicon) -> dict[Edit, dict[Condition, Rule]]:
    """One pattern's rules. A particular rule stays only if it is surer than the general ones."""
    made = [edits.between(pair.base, pair.derived) for pair in pairs]
    seen = dict.fromkeys(edit for edit in made if edit)
    right: Counter[tuple[Edit, Condition]] = Counter()
    tried = right.copy()
    for pair in pairs:
        conditions = list(_conditions(pair.base))
        for edit in seen:
            if (word := edit.apply(pair.base)) and lexicon.admits(word, pair):
                keys = [(edit, condition) for condition in conditions]
                tried.update(keys)
                if word == pair.derived:
                    right.update(keys)
    rules: dict[Edit, dict[Condition, Rule]] = defaultdict(dict)
    for (edit, condition), count in right.items():  # a condition comes after its general ones
        rule = Rule(condition, edit, count, tried[edit, condition])
        begins, ends = condition
        wider = [(begins[:n], "") for n in range(len(begins))]
        wider += [("", ends[n:]) for n in range(1, len(ends) + 1)]
        if all(rules[edit][c].confidence < rule.confidence for c in wider if c in rules[edit]):
            rules[edit][condition] = rule
    return rules


def spell(train: Sequence[Example], test: Sequence[Example], context: Context) -> list[Proposals]:
    induced = {p: induce(pairs, context.lexicon) for p, pairs in by_pattern(train).items()}

    def score(example: Example, edit: Edit) -> float:
        """The surest rule that fits; of two equally sure edits, the more common."""
        rules = induced[example.pattern][edit]
        surest = max(rules[c].confidence for c in _conditions(example.base) if c in rules)
        return math.log(surest) + 1e-6 * math.log(rules["", ""].right)

    return [
        edits.propose(
            example, induced.get(example.pattern, {}), partial(score, example), context.lexicon
        )
        for example in test
    ]
