"""The sources of what a run used, and no others. `sources.bib` holds those that we know."""

import re
from datetime import date
from pathlib import Path

import yaml

from derivbench import bundle
from derivbench.results.paper import latex
from derivbench.results.view import View

STUDY = "koper-etal-2016-improving"
SOFTWARE = "derivbench"
_COMPOSITION = ["mitchell-lapata-2010-composition"]
_ANALOGY = ["levy-goldberg-2014-linguistic"]
_MORPHYNET = ["batsuren-etal-2021-morphynet"]
METHODS_AND_SCALINGS = {
    "baseline": [STUDY],
    "avgadd": [STUDY],
    "bestadd<k>": [STUDY],
    "wadd": _COMPOSITION,
    "mult": _COMPOSITION,
    "dilation": _COMPOSITION,
    "fulladd": ["guevara-2010-regression", "zanzotto-etal-2010-estimating"],
    "lexfunc": ["baroni-zamparelli-2010-nouns"],
    "3cosadd": ["mikolov-etal-2013-linguistic"],
    "3cosadd<k>": ["mikolov-etal-2013-linguistic"],
    "3cosmul": _ANALOGY,
    "3cosmul<k>": _ANALOGY,
    "pairdistance": _ANALOGY,
    "lrcos": ["drozd-etal-2016-word"],
    **{name: [SOFTWARE] for name in ("scaledadd", "ridge", "ranker", "centroid", "classifier")},
    "ls<k>": ["jegou-etal-2007-contextual"],
    "classic<k>": ["zelnik-manor-perona-2004-self"],
    "csls<k>": ["conneau-etal-2018-word"],
    "dsl<k>": ["hara-etal-2016-flattening"],
    "mp": ["schnitzer-etal-2012-local"],
    "isf": ["smith-etal-2017-offline"],
}
TRAINERS = {
    "word2vec": ["mikolov-etal-2013-efficient"],
    "fasttext": ["bojanowski-etal-2017-enriching"],
    "ppmi-svd": ["levy-etal-2015-improving"],
}
CATALOGUE = {
    "de-lemmas": ["de-lemmas", *TRAINERS["word2vec"]],
    "de_core_news_lg": ["honnibal-etal-2020-spacy"],
    "en_core_web_lg": ["honnibal-etal-2020-spacy", "pennington-etal-2014-glove"],
    "glove-840b": ["pennington-etal-2014-glove"],
    "fasttext-cc-en": ["grave-etal-2018-learning"],
    "pv": [STUDY],
    "kisselew": ["kisselew-etal-2015-obtaining"],
    "lazaridou": ["lazaridou-etal-2013-compositional"],
    "derivbase": ["zeller-etal-2013-derivbase"],
    "pv-open": _MORPHYNET,
}
"""An entry is known by its `cite` text, not its name, which a user's file might share."""


def known_entries() -> dict[str, str]:
    text = Path(__file__).with_name("sources.bib").read_text(encoding="utf-8")
    entries = text.strip().split("\n\n")
    return {entry[entry.index("{") + 1 : entry.index(",")]: entry for entry in entries}


def _keys_by_cite_text() -> dict[str, list[str]]:
    catalogue = yaml.safe_load((bundle.ROOT / "config/catalogue.yaml").read_bytes())
    entries = catalogue["spaces"] | catalogue["datasets"]
    return {entries[name]["cite"]: keys for name, keys in CATALOGUE.items() if name in entries}


class References:
    """The BibTeX keys of a run, as `of[kind, name]`.

    The kinds are methods, scalings, spaces, datasets and originals (of open editions).
    """

    def __init__(self, view: View) -> None:
        run = self._run = view.run
        self._by_text = _keys_by_cite_text()
        self._users_texts: dict[str, str] = {}
        self.of: dict[tuple[str, str], list[str]] = {}
        for kind, names in {"methods": run.methods, "scalings": run.scalings}.items():
            for name in names:
                self.of[kind, name] = METHODS_AND_SCALINGS.get(re.sub(r"\d+$", "<k>", name), [])
        for experiment in run.experiments:
            for kind, name in {"datasets": experiment.dataset, "spaces": experiment.space}.items():
                self.of[kind, name] = self._keys(run.citations.get(kind, {}).get(name, ""), name)
            settings = view.settings("spaces", experiment.space)
            if "corpus" in settings:
                self.of["spaces", experiment.space] += TRAINERS[settings.get("model", "word2vec")]
            if original := experiment.edition_of:
                self.of["originals", original] = CATALOGUE.get(original, [])
            # Results in format 1 do not say which of the two a text belongs to.
            if not run.citations:
                for text in experiment.cite:
                    self.of["unassigned", text] = self._keys(text, f"source{len(self.of)}")

    def _keys(self, text: str, name: str) -> list[str]:
        if text and text not in self._by_text:
            # BibTeX ignores the case of keys, and a space may share its name with a dataset.
            key = name.lower()
            while key in self._users_texts or key == SOFTWARE or key in known_entries():
                key += "-2"
            self._users_texts[key] = text
            self._by_text[text] = [key]
        return list(self._by_text.get(text, []))

    @property
    def keys(self) -> list[str]:
        return sorted({key for keys in self.of.values() for key in keys})

    def as_bibtex(self) -> str:
        entries = known_entries()
        version = self._run.versions.get("derivbench", "")
        entries[SOFTWARE] = (
            f"@misc{{{SOFTWARE},\n  author = {{{{The derivbench contributors}}}},\n"
            "  title = {derivbench: how well word vectors capture derivation},\n"
            f"  howpublished = {{Software, version {latex.escape(version)}}},\n"
            f"  year = {{{date.today().year}}},\n}}"
        )
        for key, text in self._users_texts.items():
            entries[key] = _users_entry(key, text)
        preamble = [f'@preamble{{"{latex.MACROS}"}}'] if self._users_texts else []
        return "\n\n".join([*preamble, *(entries[key] for key in self.keys)]) + "\n"

    def as_text(self) -> list[str]:
        """The credits of the data, in the words of their entries."""
        texts = [text for entries in self._run.citations.values() for text in entries.values()]
        texts += [text for experiment in self._run.experiments for text in experiment.cite]
        return [text for text in dict.fromkeys(texts) if text]


def _users_entry(key: str, text: str) -> str:
    """Free text cannot be parsed into authors and a title, so it stands whole, as a note."""
    year = re.search(r"\b(?:19|20)\d\d\b", text)
    fields = {
        "key": latex.escape(key),
        "note": latex.escape(text),
        "year": year[0] if year else "n.d.",
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@misc{{{key},\n{lines}}}"
