"""What a German dictionary of word forms leaves open: word classes, capitals, ß and ss.

`lemmas` is always that dictionary. The lists here come from reading the most frequent words of
the corpora and the development part of UD German-GSD, never from a pair list.
"""

import re
from collections.abc import Mapping

from derivbench.corpora.languages import word_set


def _table(entries: str) -> dict[str, str]:
    return dict(entry.split(":") for entry in entries.split())


LISTED_OLD_SPELLINGS = _table(
    """thun:tun that:tat Thun:Tun Rath:Rat rathen:raten gerathen:geraten Werth:Wert Scene:Szene
    urtheilen:urteilen Hülfe:Hilfe Act:Akt Loos:Los Schaar:Schar Hertz:Herz Thor:Tor dieß:dies
    blos:bloß kömmt:kommt kömmst:kommst gieb:gib kan:kann wil:will wol:wohl auß:aus heut:heute
    hätt:hätte möcht:möchte würd:würde konnt:konnte sehn:sehen Strasse:Straße"""
)
"""Those that the dictionary lists as words in their own right, or that no rule reaches."""

CORRECTIONS = _table(
    """stand:stehen brach:brechen fällt:fallen gedacht:denken weißt:wissen eilen:eilen atmen:atmen
    heißen:heißen schicken:schicken reichen:reichen achten:achten weisen:weisen spannen:spannen
    gelangen:gelangen vornehmen:vornehmen lieben:lieben lauten:lauten starren:starren einig:einig
    anders:anders is:sein ists:sein frug:fragen Virus:Virus Buße:Buße"""
)
"""Frequent forms whose entry is wrong or names the rarer reading."""

NO_VERBS = word_set("sein seine seinen meine meinen eine einen an man nun den wen in")
"""More often something else, so that they must not take a particle."""

_NOUNS_FIRST = word_set("Frau Zeit Dank Kraft Herr Mann Weg Ende Angst Schuld Morgen")
_AUXILIARIES = word_set("sein haben werden wollen sollen können müssen dürfen mögen")
_AFTER_A_VERB = word_set(
    """ich du er sie Sie es wir ihr Ihr man mich dich sich uns euch ihn mir dir ihm doch nicht nur
    mal"""
)
_DETERMINERS = word_set(
    """ein kein mein dein sein ihr unser euer der dieser jener jeder welcher solcher mancher alle
    einige er wer"""
)
_INFLECTED = re.compile(r"([a-zäöüß-]{3,}?)e[mnrs]?")
_ADJECTIVE = re.compile(r".{2,}(ig|lich|isch|bar|sam|haft|los|end|iv|voll)")
# The few stems with a long vowel before ß: Fuß, groß, Maß and so on. All others have ss today.
_LONG_VOWEL = (
    r"ei|eu|äu|ie|au|f[uü]|gr[uüoö]|b[uü]|m[aä]|spa|fra|stra|bl[oö]|st[oö]|[fk]lo|sü|[fs]ä"
)
_ENDS_LONG = re.compile(rf"(?i).*({_LONG_VOWEL}|(?<!ge)scho)")
_SHARP_S = re.compile(r"(.+)(?:ß|ss)(.*)")


def is_verb(lemma: str, lemmas: Mapping[str, str]) -> bool:
    """Only a verb has a present participle."""
    if lemma in ("tun", "sein"):
        return True
    return lemma.islower() and lemma.endswith(("en", "ln", "rn")) and lemma + "d" in lemmas


def word_class(lemma: str, lemmas: Mapping[str, str]) -> str:
    """N, V, A or X. Names count as nouns, and adjectives as A also where they act as adverbs."""
    if lemma[0].isupper():
        return "N"
    stem = lemma.removesuffix("e")
    declines = lemmas.get(stem + "em") == lemma or lemmas.get(stem + "es") == lemma
    if is_verb(lemma, lemmas) and (lemma == "sein" or not declines or lemma + "de" in lemmas):
        return "V"
    is_adjective = declines or _ADJECTIVE.fullmatch(lemma)
    return "A" if is_adjective and lemma not in _DETERMINERS else "X"


def uninflected(form: str, lemmas: Mapping[str, str]) -> str | None:
    """The lemma of an adjective or participle whose inflected form the dictionary lacks."""
    inflected = _INFLECTED.fullmatch(form)
    if not inflected:
        return None
    stem = inflected[1]
    lemma = lemmas.get(stem)
    if lemma is None:
        return stem if _ADJECTIVE.fullmatch(stem) and not _may_be_respelled(stem) else None
    if not is_verb(lemma, lemmas):
        return lemma if word_class(lemma, lemmas) == "A" else None
    is_participle = stem.endswith("end") or ("ge" in stem and stem.endswith(("t", "en")))
    return stem if is_participle else None


def _may_be_respelled(stem: str) -> bool:
    return re.search("th|ey|ß|c(?![hk])|ir", stem) is not None


def starts_as_noun(word: str, following: str, lemmas: Mapping[str, str]) -> bool:
    """Whether a sentence's first word, which is listed in lower case too, keeps its capital."""
    if not lemmas.get(word, "x")[0].isupper():
        return False
    lemma = lemmas.get(word.lower(), "")
    if is_verb(lemma, lemmas):
        return lemma not in _AUXILIARIES and following not in _AFTER_A_VERB
    return word in _NOUNS_FIRST


def with_modern_s(lemma: str, lemmas: Mapping[str, str]) -> str:
    """As written since 1996: ß after a long vowel, ss after a short one."""
    parts = _SHARP_S.fullmatch(lemma)
    if not parts:
        return lemma
    before, after = parts.groups()
    sharp, double = f"{before}ß{after}", f"{before}ss{after}"
    starts_word = len(after) > 2 and (f"s{after}" in lemmas or f"S{after}" in lemmas)
    if starts_word and before.lower().endswith("au"):  # außen, but aus-sehen
        return double
    if after.startswith(("e", "i", "u")) and not before.endswith(("ei", "eu", "äu", "ie", "au")):
        return lemma  # between vowels, the old rules told Maße from Masse too
    if _ENDS_LONG.fullmatch(before):
        return sharp if sharp in lemmas else lemma
    return lemma if lemma == "Ruß" else double
