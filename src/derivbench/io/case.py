"""Letter case, which depends on the language."""

import re

# These write ı/I and i/İ as two letters: Turkish, Azerbaijani, Crimean Tatar and Gagauz.
_DOTLESS_I = re.compile(r"(?i)(tr|tur|turkish|az|aze|azj|crh|gag)([-_].*)?")


def has_dotless_i(language: str | None) -> bool:
    return bool(language and _DOTLESS_I.fullmatch(language))


def lower(text: str, language: str | None = None) -> str:
    """A word, or a whole line, in lower case."""
    if "I" in text and has_dotless_i(language):
        text = text.replace("I", "ı")
    # Python turns İ into an i with a second, combining dot, which no one types.
    return text.lower().replace("i\u0307", "i")


def caseless(word: str) -> str:
    """The same string for all words that differ only by case, in whichever language."""
    return lower(word).replace("ı", "i").casefold()
