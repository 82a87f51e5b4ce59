"""What the corpus readers and the dictionary lemmatizer know of single languages.

A language that is absent here is read and lemmatized all the same.
"""

from typing import NamedTuple

PREFIXING = {"de", "nl", "af", "lb", "gsw", "hu"}
"""These write a verb and its particle as one word. English writes "give up", not "upgive"."""


def joins_particles(language: str, setting: bool | None) -> bool:
    return language in PREFIXING if setting is None else setting


class Particles(NamedTuple):
    """How to find a separated particle without a parser."""

    words: frozenset[str]
    followers: frozenset[str] | None
    """A particle ends its clause, or stands before one of these words.
    None says that it directly follows its verb."""
    conjunctions: frozenset[str] = frozenset()
    """After one of these, a nearer verb may take the particle."""
    idioms: frozenset[str] = frozenset()
    """Phrases whose words only look like particles."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


PARTICLES = {
    "de": Particles(
        word_set(
            """ab an auf aus bei ein mit nach vor zu durch über um unter wider dar fort her hin los
            nieder weg weiter wieder zurück zusammen empor entgegen entlang gegenüber überein umher
            herab heran herauf heraus herbei herein herüber herum herunter hervor herzu hernieder
            hinab hinan hinauf hinaus hindurch hinein hinüber hinunter hinweg hinzu einher
            rein raus rauf runter rum ran rüber voran voraus vorbei vorüber vorweg zuvor zurecht
            daher dahin davon dazu dazwischen auseinander beiseite bevor bereit fehl fern fest
            frei heim hoch inne kund preis stand statt still teil wahr gut leid kennen"""
        ),
        word_set(
            """und oder als wie sondern aber denn mit nach von vom zu zum zur in im ins an am auf
            aus bei für gegen über unter vor durch um ohne"""
        ),
        word_set("und oder sondern"),
        frozenset(
            {"nach wie vor", "nach und nach", "ab und zu", "ab und an", "auf und ab", "hin und her"}
            | {"hin und wieder", "durch und durch", "über und über", "ein und aus"}
            | {"immer wieder", "von sich aus"}
        ),
    ),
    "nl": Particles(
        word_set(
            """aan achter af bij binnen buiten door heen in mee na neer om onder op over rond samen
            tegen terug toe uit voor voorbij voort vooruit weg weer vast vrij los dicht open plaats
            deel mis thuis terecht tegemoet overeen uiteen bijeen waar goed bekend"""
        ),
        word_set(
            """en of als maar dat om te met naar van in op aan bij voor tegen door over uit tot
            na tijdens"""
        ),
        word_set("en of maar"),
    ),
    "hu": Particles(
        word_set(
            """meg el ki be fel föl le át rá ide oda össze szét vissza elő alá bele hozzá végig
            végre létre közre körül túl tovább újra abba félre hátra haza neki egyet együtt"""
        ),
        None,
    ),
}

OLD_SPELLINGS = {
    "de": [
        ("(?<=[Tt])h", ""),  # Thür, Muth
        ("(?<=[aeAE])y", "i"),  # seyn
        ("ir(?=(?:e|en|end|t|te|ten|st|ung|bar)(?:e[mnrs]?|t|st)?$)", "ier"),  # probiren
        ("(?<!ei|eu|äu|ie)ß(?![aeiou])", "ss"),  # wußte
        ("(?<=ni)(?:ß|ss)$", "s"),  # Zeugniß
        ("(?<=[a-zäöü])ss", "ß"),  # Strasse
        ("^Ae", "Ä"),
        ("^Oe", "Ö"),
        ("^Ue", "Ü"),
        ("c(?=[aouälrt]|$)", "k"),  # Cultur, direct
        ("C(?=[aouäölr])", "K"),
        ("c(?=[eiy])", "z"),  # Procent
        ("C(?=[eiy])", "Z"),
        ("(?<=[oö])dt", "t"),  # todt
        ("ie(?=bs?t|ng)", "i"),  # giebt, gieng
        ("aa", "a"),  # Waare
        ("oo", "o"),  # Loos
        ("(?<=h)ee(?=rd)|(?<=H)ee(?=rd)|(?<=s)ee(?=lig)", "e"),  # Heerde, seelig
        ("(?<=[Hh])ü(?=lf)", "i"),  # Hülfe
        ("(?<=sa)mm(?=t)", "m"),  # gesammt
        ("(?<=in)n$", ""),  # Königinn
        ("^mi(?:s|ß)(?=[^s])", "miss"),  # mistrauen
        ("(?<=[lnr])ck", "k"),  # dencken
        ("(?<=[lnr])tz", "z"),  # Hertz
        ("(?<=[lnrp])ff|(?<=[ae][ui])ff", "f"),  # helffen, auff
        ("^v(?=[nm])", "u"),  # vnd
        ("^j(?=[hnm])", "i"),  # jhr
        ("(?<=wi)e(?=der)", ""),  # erwiedern
        ("['’]s$", ""),  # geht's
        ("(?<=[a-z]{2})['’](?=g)", "i"),  # ew'ge
        ("(?<=[a-z]{2})['’]|(?<=^g)['’]", "e"),  # geh'n
        ("(?<=[a-z][hu])n$", "en"),  # gehn
        ("(?<=[a-z]{2}[dsgf])(?=[rn]e[mnrs]?$)", "e"),  # unsre, goldne
    ],
    "sv": [
        ("(?<![a-zåäö])hv", "v"),  # hvad
        ("Hv", "V"),
        ("fv", "v"),  # hafva
        ("(?<=[aeiouyåäölr])f(?![f])", "v"),  # af, gaf
        ("q[vw]", "kv"),  # qvinna
        ("Q[vw]", "Kv"),
        ("w", "v"),
        ("dt", "tt"),  # godt
        ("dt", "t"),  # hårdt
    ],
}
"""Rewrites from older spellings. One counts only if it leads to a word of the dictionary."""
