"""From a tagged sentence to the tokens that a space is trained on."""

import re
from typing import NamedTuple

from derivbench.corpora import tags


class Token(NamedTuple):
    """What a format does not give is empty."""

    word: str
    lemma: str = ""
    pos: str = ""
    fine_pos: str = ""
    id: str = ""
    head: str = ""
    relation: str = ""


_NO_LEMMA = {"", "_", "--", "|", "<unknown>", "(unknown)", "[unknown]", "@card@", "@ord@"}
_BOUNDARY_MARK = re.compile(r"(?<=[^\W_])[_+#=](?=[^\W_])")
_PARTICLE_RELATIONS = {"compound:prt", "compound:preverb", "svp", "avz"}
_PARTICLE_TAGS = ("PTKVZ", "PART.Verb")  # STTS and RFTagger
_FINITE = re.compile(r"V[VAM](FIN|IMP)|V(FIN|IMP)\..*")
_SUBORDINATING = re.compile(r"KOU[SI]|PREL.*|CONJ\.Sub.*|PRO\.Rel.*")
_ASKING = re.compile(r"PW.*|PRO\.Inter.*")
_SENTENCE_END = re.compile(r"\$\.|SENT|SYM\.Pun\.Sent")


def texts(sentence: list[Token], lemmas: bool, join_particles: bool) -> list[str]:
    """Each token's word or lemma. A particle that has joined its verb leaves an empty string."""
    result = [lemma(token) if lemmas else token.word for token in sentence]
    if join_particles:
        for at, token in enumerate(sentence):
            verb = _verb_of(sentence, at) if _is_particle(token) else None
            if verb is not None and result[verb]:
                particle = token.word.lower()
                if not (lemmas and _lemma_has_particle(sentence[verb], particle)):
                    result[verb] = particle + result[verb][:1].lower() + result[verb][1:]
                result[at] = ""
    return result


def tag(token: Token, as_class: bool) -> str:
    """The coarse tag where there is one. Never empty, and free of the underscore."""
    given = [pos for pos in (token.pos, token.fine_pos) if pos not in ("", "_")] or ["X"]
    if not as_class:
        return given[0].replace("_", "-")
    # SdeWaC's coarse tags are first letters, so that its A covers articles too.
    telling = given[-1] if len(given[0]) == 1 else given[0]
    return tags.class_tag(telling)


def lemma(token: Token) -> str:
    """One plain lemma, whatever the tagger's conventions. Without one, the word stands in."""
    given = token.lemma
    is_unknown = given == "unknown" and "unknown" not in token.word.lower()  # as in UD German-HDT
    if given in _NO_LEMMA or is_unknown:
        return token.word
    if given.isalpha():
        return given
    if "|" in given and "|" not in token.word:  # |Haus| and Sie|sie list possibilities
        given = given.strip("|").partition("|")[0] or token.word
    marks = _BOUNDARY_MARK.findall(given)
    if not marks or " " in token.word or any(mark in token.word for mark in marks):
        return given
    *modifiers, last = _BOUNDARY_MARK.split(given)
    # A compound keeps its linking letters: vrouwentoernooien, vrouw_toernooi.
    start = token.word.lower().rfind(last.lower())
    if token.pos in ("NOUN", "PROPN") and start > 0:
        return given[0] + token.word[1:start] + last
    return "".join(modifiers) + last


def _is_particle(token: Token) -> bool:
    if token.pos.startswith(_PARTICLE_TAGS) or token.fine_pos.startswith(_PARTICLE_TAGS):
        return True
    # Alpino also counts the words of idioms: laten zien, de tijd geven, te werk gaan.
    is_idiom = token.pos in ("VERB", "DET") or token.word in ("te", "ten", "ter")
    return token.relation.lower() in _PARTICLE_RELATIONS and not is_idiom


def _lemma_has_particle(verb: Token, particle: str) -> bool:
    """Some treebanks give the verb the joined lemma already."""
    first, *rest = _BOUNDARY_MARK.split(verb.lemma.lower())
    if rest:
        return first == particle
    is_longer = first.startswith(particle) and len(first) > len(particle) + 1
    return is_longer and not verb.word.lower().startswith(particle)


def _verb_of(sentence: list[Token], particle: int) -> int | None:
    head = sentence[particle].head
    if not head.isdecimal():
        return _verb_by_tags(sentence, particle)
    numbers = [token.id or str(at) for at, token in enumerate(sentence, 1)]
    verb = numbers.index(head) if head in numbers else None
    return None if verb == particle else verb


def _verb_by_tags(sentence: list[Token], particle: int) -> int | None:
    """The nearest finite verb before the particle that closes no subordinate clause."""
    nearest = None  # in the stretch between two commas that is being crossed
    for at in range(particle - 1, max(particle - 100, -1), -1):
        token = sentence[at]
        pos = token.fine_pos if token.fine_pos not in ("", "_") else token.pos
        if _SENTENCE_END.fullmatch(pos):
            break
        if token.word == "," and nearest is not None:
            break
        is_inserted = nearest is not None and sentence[nearest + 1].word == ","
        if is_inserted and (_SUBORDINATING.fullmatch(pos) or _ASKING.fullmatch(pos)):
            nearest = None
        elif nearest is None and _FINITE.fullmatch(pos):
            nearest = at
    if nearest is None and particle + 1 < len(sentence):  # Fest steht, dass ...
        following = sentence[particle + 1]
        if _FINITE.fullmatch(following.pos) or _FINITE.fullmatch(following.fine_pos):
            return particle + 1
    return nearest
