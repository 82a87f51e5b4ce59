"""The lemmatizers against the gold lemmas of a Universal Dependencies treebank.

    python benchmarks/lemmatizers.py de de_gsd-ud-test.conllu [SPACY_MODEL ...]

Each lemmatizer gets the treebank's words and sentences. A particle verb is a verb that has a
separated particle; it counts as found if it gets the joined lemma.
"""

import sys
import time
from pathlib import Path

import pandas as pd
import simplemma

from derivbench.corpora import sentences, tagged, tokenizing
from derivbench.corpora.dictionary import DictionaryLemmatizer

CONTENT = {"NOUN": "N", "VERB": "V", "ADJ": "A"}


def with_simplemma_alone(language):
    return lambda words: [f"{simplemma.lemmatize(word, language)}_X" for word in words]


def with_dictionary(language):
    lemmatizer = DictionaryLemmatizer(language, join_particles=True, modernize=True)

    def annotate(words):
        clauses, places = [[]], []
        for place, word in enumerate(words):
            if word in tokenizing.SENTENCE_MARKS + tokenizing.CLAUSE_MARKS:
                clauses.append([])
            elif any(map(str.isalnum, word)):
                clauses[-1].append(word.replace(" ", "_"))
                places.append(place)
        tokens = dict(zip(places, lemmatizer.sentence(clauses), strict=True))
        return [tokens.get(place, "") for place in range(len(words))]

    return annotate


def with_spacy(language, model):
    from spacy.tokens import Doc

    from derivbench.corpora.parser import ParsingLemmatizer

    lemmatizer = ParsingLemmatizer(model, language, join_particles=True, modernize=True)
    return lambda words: lemmatizer.tokens(lemmatizer.nlp(Doc(lemmatizer.nlp.vocab, words)))


def compared(treebank, annotate):
    """A row for each token that has a letter or a digit."""
    rows = []
    for sentence in treebank:
        gold = sentences.texts(sentence, lemmas=True, join_particles=True)
        guessed = annotate([token.word for token in sentence])
        heads = {token.head for token, lemma in zip(sentence, gold, strict=True) if not lemma}
        for token, lemma, guess in zip(sentence, gold, guessed, strict=True):
            if any(map(str.isalnum, token.word)):
                ours, _, tag = guess.rpartition("_")
                # Some treebanks keep the spellings from before 1996, such as daß.
                right = ours.replace("ß", "ss") == lemma.replace("ß", "ss")
                same_class = CONTENT.get(token.pos) == CONTENT.get(tag, tag)
                rows.append((token.pos, right, same_class, token.id in heads, not lemma, not guess))
    columns = ["pos", "right", "same_class", "particle_verb", "particle", "joined"]
    return pd.DataFrame(rows, columns=columns)


def main(language, path, *models):
    lines = Path(path).read_text(encoding="utf-8").split("\n")
    treebank = list(tagged.conll(path, lines, is_2009=False))
    lemmatizers = {"simplemma alone": with_simplemma_alone(language)}
    lemmatizers["simplemma"] = with_dictionary(language)
    lemmatizers |= {Path(model).name: with_spacy(language, model) for model in models}
    scores = {}
    for name, annotate in lemmatizers.items():
        start = time.process_time()
        words = compared(treebank, annotate)
        content = words[words.pos.isin(CONTENT)]
        scores[name] = {
            "all words": 100 * words.right.mean(),
            "nouns, verbs, adjectives": 100 * content.right.mean(),
            "their class": 100 * content.same_class.mean(),
            "particle verbs found": 100 * words[words.particle_verb].right.mean(),
            "joins that are right": 100 * words[words.joined].particle.mean(),
            "CPU seconds": time.process_time() - start,
        }
    print(f"{len(words):,} words, {words.particle_verb.sum()} particle verbs")
    print(pd.DataFrame(scores).round(1).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
