"""Words that differ only by case or tag, which must not stand on both sides of a fold."""

import re

from derivbench.corpora import tags
from derivbench.io import case

# Tags as in lachen_V, lachen|VERB, lachen/VVINF and lachen-v, whether or not `tagged` is set.
_TAGGED = re.compile(r"(.+)(?:[_|/#:.]([A-Z][A-Z$]*|[A-Z][a-z]{1,3})|[-_.]([nvajr]))")


def twin_key(word: str, tagged: bool) -> str:
    """What a word shares with those that differ from it only by case or tag."""
    if tagged:
        word = tags.split(word)[0]
    elif match := _TAGGED.fullmatch(word):
        tag = match[2] or match[3]
        if tag.isupper() or tags.CLASSES[tags.word_class(tag)] != "other":
            word = match[1]
    return case.caseless(word)
