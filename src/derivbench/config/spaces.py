"""The settings of a space."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from derivbench.config.corpora import Corpus, TrainingSettings
from derivbench.config.errors import InputError
from derivbench.config.locations import Location
from derivbench.config.settings import Encoding, Language, LocalPath, Name, Settings


class Candidates(Settings):
    """Which rows compete with the answer. The conditions combine."""

    first: PositiveInt | None = Field(None, description="Only the first N rows.")
    words: LocalPath | None = Field(None, description="Only the words of this file, one per line.")
    encoding: Encoding | None = Field(None, description="That of `words`, if it is not UTF-8.")
    pos: bool = Field(False, description="Only words with the derived word's part of speech.")
    lemmas: bool = Field(False, description="Only words that are not inflected forms of another.")


class Matching(Settings):
    """How a word is looked up in a space. A stored space keeps these."""

    language: Language | None = Field(None, description="Its code, such as de or tr.")
    encoding: Encoding | None = Field(None, description="That of its files which are not UTF-8.")
    lowercase: bool = Field(False, description="Fold the space's and the pairs' words.")
    tagged: bool = Field(False, description="Tokens are lemma_POS.")
    joiner: str | None = Field(None, description="What stands for a space inside a phrase.")
    unicode_form: Literal["NFC", "NFKC"] = Field(
        "NFC", description="NFKC also equates ligatures, wide letters and the like."
    )


class VectorSettings(Matching):
    """How vectors are read and stored."""

    format: str | None = Field(None, description="Recognised from the content, except gensim.")
    member: str | None = Field(None, description="The file inside an archive.")
    words: LocalPath | None = Field(
        None, description="The word list of a bare matrix, a floret model or an encoder."
    )
    counts: LocalPath | None = Field(None, description="A file of words and their corpus counts.")
    frequency_order: bool = Field(False, description="The file lists the most frequent word first.")
    candidates: Candidates = Candidates()

    @model_validator(mode="after")
    def _encoding_has_a_file(self) -> Self:
        if self.candidates.words is None:
            self.candidates.refuse(["encoding"], "candidates", "candidates without `words`")
        return self


class EncoderSettings(Settings):
    """How a Transformer embeds a vocabulary."""

    encoder: str | None = Field(None, description="A Hugging Face model, by name or folder.")
    revision: str | None = None
    encoding: Encoding | None = None
    vocabulary: Name | None = Field(None, description="The space whose candidates to embed.")
    layer: int = Field(-1, description="0 is the embedding layer, -1 the last.")
    pooling: Literal["mean", "first", "last", "cls"] = "mean"


class SpaceSpec(VectorSettings, TrainingSettings, EncoderSettings):
    """A space. Give one of `vectors`, `corpus` and `encoder`."""

    language: Language
    vectors: Location | None = None
    corpus: Corpus | None = None
    shards: PositiveInt | None = Field(None, description="Jobs for the neighbor table, at least.")
    lemmatizer_shards: PositiveInt = Field(4, description="Jobs that lemmatize the corpus.")
    note: str = Field("", description="Shown wherever its scores are explained.")
    cite: str = ""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if [self.vectors, self.corpus, self.encoder].count(None) != 2:
            raise InputError("give exactly one of `vectors`, `corpus` and `encoder`")
        for origin, group in (("corpus", TrainingSettings), ("encoder", EncoderSettings)):
            idle = self.only(*group.model_fields.keys() - VectorSettings.model_fields.keys())
            if idle and getattr(self, origin) is None:
                raise InputError(f"`{next(iter(idle))}` applies only to a space with `{origin}`")
        if self.corpus:
            self.refuse(["format", "words"], "corpus", "a trained space")
        if self.encoder:
            self.refuse(["format", "member", "frequency_order"], "encoder", "an encoder's space")
        if self.lemmatizer == "simplemma" and self.tokens == "lemma_POS" and self.language != "de":
            raise InputError("simplemma tags only German; for `lemma_POS`, use `lemmatizer: spacy`")
        if self.encoder and (self.words is None) == (self.vocabulary is None):
            raise InputError("an encoder needs either `words` (a file) or `vocabulary` (a space)")
        return self
