"""The fast lemmatizer: simplemma's dictionaries, with rules for capitals and particles."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from simplemma import Lemmatizer
from simplemma.strategies import DefaultStrategy

from derivbench.corpora import german, languages, orthography, tokenizing

REMEMBERED = 2_000_000  # words whose analysis is kept
REACH = 30  # words from a particle back to its verb, at most


class Memo(dict[str, str]):
    """Remembers a function's values. A hit costs no Python call, and most words are hits."""

    def __init__(self, compute: Callable[[str], str]) -> None:
        self._compute = compute

    def __missing__(self, word: str) -> str:
        if len(self) >= REMEMBERED:
            self.clear()
        self[word] = value = self._compute(word)
        return value


class DictionaryLemmatizer:
    """Gives each word as lemma_CLASS. Only German has classes; elsewhere all are X."""

    def __init__(self, language: str, join_particles: bool, modernize: bool) -> None:
        self._language = language
        self._is_german = language == "de"
        self._lemmas = orthography.dictionary(language)
        self._modernizer = orthography.modernizer(language, modernize)
        self._guesser = Lemmatizer(0, lemmatization_strategy=DefaultStrategy())
        self._particles = languages.PARTICLES.get(language) if join_particles else None
        self._tokens = Memo(self._token)
        self._lowered = Memo(self._listed_in_lower_case)
        self._particle_verbs = Memo(self._particle_verb)

    def annotate(self, text: str) -> Iterator[str]:
        """A line of tokens for each line of text."""
        for line in tokenizing.words(text, marks=True).split("\n")[:-1]:
            tokens: list[str] = []
            for sentence in line.split("."):
                clauses = [clause.split() for clause in sentence.split(",")]
                tokens += self.sentence(clauses)
            yield " ".join(filter(None, tokens))

    def sentence(self, clauses: list[list[str]]) -> list[str]:
        """A token for each word. That of a particle which has joined its verb is empty."""
        words: list[str] = []
        starts = []
        for clause in clauses:
            starts.append(len(words))
            words += clause
        if not words:
            return []
        words[0] = self._first_word(words)
        tokens = list(map(self._tokens.__getitem__, words))
        if self._particles:
            for number, clause in enumerate(clauses):
                if not self._particles.words.isdisjoint(clause):
                    recent_starts = starts[max(number - 3, 0) : number + 1]
                    self._join(words, tokens, recent_starts, starts[number] + len(clause))
        return tokens

    def _first_word(self, words: list[str]) -> str:
        """A sentence's first word has a capital whatever it is."""
        lowered = self._lowered[words[0]]
        if lowered and self._is_german:
            following = words[1] if len(words) > 1 else ""
            if german.starts_as_noun(words[0], following, self._lemmas):
                return words[0]
        return lowered or words[0]

    def _listed_in_lower_case(self, word: str) -> str:
        lowered = word.lower()
        return lowered if word.istitle() and self._modern(lowered) in self._lemmas else ""

    def _token(self, word: str) -> str:
        lemma = self._lemma(self._modern(word))
        return f"{lemma}_{german.word_class(lemma, self._lemmas) if self._is_german else 'X'}"

    def _modern(self, word: str) -> str:
        return self._modernizer.form(word) if self._modernizer else word

    def _lemma(self, form: str) -> str:
        lemma = self._lemmas.get(form)
        if self._is_german:
            lemma = german.CORRECTIONS.get(form) or lemma or german.uninflected(form, self._lemmas)
        if lemma is None and len(form) <= orthography.LONGEST:
            lemma = self._guesser.lemmatize(form, self._language)
            if self._is_german and form.islower() and not lemma.islower():
                lemma = form  # the guess is a noun, and the form is none
        lemma = "_".join((lemma or form).split())
        return self._modernizer.lemma(lemma) if self._modernizer else lemma

    def _join(self, words: list[str], tokens: list[str], starts: list[int], end: int) -> None:
        """Give each particle of the clause from starts[-1] to `end` to its verb."""
        assert self._particles
        # From the right, since in "geht davon aus" the last one is the particle.
        for at in range(end - 1, max(starts[-1], 1) - 1, -1):
            if words[at] not in self._particles.words:
                continue
            if self._particles.followers is None:
                places = [at - 1] if at > starts[-1] else []
            elif self._closes_clause(words, at, end):
                places = self._places_in_clause(words, starts[-1], at)
                has_verb = any(tokens[place].endswith("_V") for place in places)
                if self._is_german and at + 1 == end and not has_verb:
                    places = _places_before_clause(starts)
            else:
                continue
            for place in places:
                has_particle = tokens[place] != self._tokens[words[place]]
                verb = "" if has_particle else self._particle_verbs[f"{words[at]} {words[place]}"]
                if verb:
                    tokens[place], tokens[at] = verb, ""
                    break

    def _closes_clause(self, words: list[str], at: int, end: int) -> bool:
        assert self._particles and self._particles.followers
        if at + 1 < end:
            before_particle = at + 2 == end and words[at + 1] in self._particles.words
            if before_particle or words[at + 1] not in self._particles.followers:
                return False
        phrases = (words[at : at + 3], words[max(at - 2, 0) : at + 1], words[at - 1 : at + 1])
        return self._particles.idioms.isdisjoint(map(" ".join, phrases))

    def _places_in_clause(self, words: list[str], start: int, particle: int) -> list[int]:
        """A finite verb comes early, so search forwards: from the last conjunction, then from
        the one before it."""
        assert self._particles
        start = max(start, particle - REACH)
        conjunctions = self._particles.conjunctions
        cuts = [place for place in range(start + 1, particle) if words[place] in conjunctions]
        stretches = list(pairwise([start, *cuts, particle]))
        return [place for stretch in reversed(stretches) for place in range(*stretch)]

    def _particle_verb(self, pair: str) -> str:
        """The token for a particle and a word, or nothing if they make no listed verb."""
        particle, word = pair.split()
        if not word.islower() and not self._tokens[word].endswith("_V"):  # verse has capitals
            return ""
        form = self._modern(word.lower())
        base = self._lemma(form)
        # Subordinate clauses write both as one word, so the dictionary lists that: "anlacht".
        listed = self._lemma(particle + form) if particle + form in self._lemmas else ""
        if not self._is_german:
            verb = particle + base
            # A Dutch infinitive ends in -n. In Hungarian, only one word is in question.
            looks_like_verb = self._language != "nl" or (base.endswith("n") and base != "een")
            return f"{verb}_X" if looks_like_verb and verb in self._lemmas else ""
        is_participle = form.startswith("ge") and not base.startswith("ge")
        if is_participle or form in german.NO_VERBS or base == "sein":
            return ""
        for verb in (particle + base, listed):
            is_listed = verb.startswith(particle) and verb in self._lemmas
            if is_listed and german.is_verb(verb.removeprefix(particle), self._lemmas):
                return f"{verb}_V"
        return ""


def _places_before_clause(starts: list[int]) -> list[int]:
    """The first words of the clauses before, for "Sie lacht den Mann, der dort steht, an".

    A subordinate clause ends with a verb of its own, which is left out.
    """
    places: list[int] = []
    for start, stop in reversed(list(pairwise(starts))):
        has_final_verb = stop - start > 2
        places += range(start, min(start + 6, stop - has_final_verb))
    return places
