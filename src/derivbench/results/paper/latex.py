"""Any text as LaTeX that pdfLaTeX, XeLaTeX, LuaLaTeX and BibTeX all take, and tables of it."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

from anyascii import anyascii

MACROS = "\\providecommand{\\derivbenchscript}[2]{#2}"
"""Text in a script that the paper's font may lack (#1) is set in transliteration (#2)."""

_SIGNS = {sign: f"\\{sign}" for sign in "&%$#_"} | {
    # BibTeX counts braces even after a backslash.
    "{": r"\textbraceleft{}", "}": r"\textbraceright{}", "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}",
    # After the end of a row, these two would be read as its options. Babel makes " a command.
    "[": "{[}", "*": "{*}", '"': "{''}",
    "†": r"$^\dagger$", "‡": r"$^\ddagger$", "§": r"\S{}", "–": "--", "—": "---", "−": "$-$",
    "→": r"$\rightarrow$", "·": r"$\cdot$", "×": r"$\times$", "±": r"$\pm$", "…": r"\ldots{}",
    "‘": "`", "’": "'", "“": "``", "”": "''",
    "ß": r"{\ss}", "æ": r"{\ae}", "Æ": r"{\AE}", "œ": r"{\oe}", "Œ": r"{\OE}", "ø": r"{\o}",
    "Ø": r"{\O}", "ł": r"{\l}", "Ł": r"{\L}", "ı": r"{\i}",
}  # fmt: skip
# The accents that every font encoding has, by their combining character.
_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u",
    "\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d",
    "\u0327": "c",
}  # fmt: skip


def escape(text: str) -> str:
    """LaTeX that prints `text` and does nothing else. Its file must start with MACROS."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    printable = "".join(sign for sign in text if not unicodedata.category(sign).startswith("C"))
    parts: list[str] = []
    for settable, signs in groupby(printable, lambda sign: bool(_latin(sign))):
        run = "".join(signs)
        if settable:
            parts += map(_latin, run)
        else:
            spelled = anyascii(run) or " ".join(f"U+{ord(sign):04X}" for sign in run)
            parts.append(f"\\derivbenchscript{{{run}}}{{{escape(spelled)}}}")
    return "".join(parts)


def _latin(sign: str) -> str:
    """Empty for a sign that not every LaTeX font has."""
    if sign in _SIGNS or sign.isascii():
        return _SIGNS.get(sign, sign)
    decomposed = unicodedata.normalize("NFD", sign)
    letter, accent = decomposed[0], decomposed[1:]
    if letter.isascii() and letter.isalpha() and accent in _ACCENTS:
        return f"{{\\{_ACCENTS[accent]}{{{letter}}}}}"
    return ""


def table(
    label: str,
    caption: str,
    columns: str,
    blocks: Sequence[Sequence[Sequence[str]]],
    wide: bool = False,
) -> str:
    """A booktabs float. The cells are LaTeX already, and a rule parts each block from the next.

    A table that is wider than its column (or page, if `wide`) shrinks to fit.
    """
    environment = "table*" if wide else "table"
    bodies = ["".join(" & ".join(row) + " \\\\\n" for row in rows) for rows in blocks if rows]
    body = "\\midrule\n".join(bodies)
    return (
        f"\\begin{{{environment}}}[tp]\n\\centering\\small\\setlength{{\\tabcolsep}}{{4pt}}\n"
        "\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"
        f"\\begin{{tabular}}{{@{{}}{columns}@{{}}}}\n\\toprule\n{body}\\bottomrule\n"
        "\\end{tabular}}\n"
        f"\\caption{{{caption}}}\n\\label{{{label}}}\n\\end{{{environment}}}\n"
    )
