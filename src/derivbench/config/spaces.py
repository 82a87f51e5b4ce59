"""The settings of a space."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from derivbench.config import limits
from derivbench.config.errors import InputError
from derivbench.config.locations import Location
from derivbench.config.settings import Language, LocalPath, Name, Settings

VectorFormat = Literal["text", "binary", "fasttext", "spacy", "numpy", "parquet", "gensim"]
CorpusFormat = Literal["text", "leipzig", "conllu", "vertical"]


class Candidates(Settings):
    """Which rows compete with the answer. The conditions combine."""

    first: PositiveInt | None = Field(None, description="Only the first N rows.")
    words: LocalPath | None = Field(None, description="Only the words of this file, one per line.")
    pos: bool = Field(False, description="Only words with the derived word's part of speech.")


class VectorSettings(Settings):
    """How vectors are read and stored."""

    format: VectorFormat | None = Field(None, description="Recognised by itself, except gensim.")
    member: str | None = Field(None, description="The file inside an archive.")
    words: LocalPath | None = Field(
        None, description="The word list of a NumPy, floret or encoder space."
    )
    counts: LocalPath | None = Field(None, description="A file of words and their corpus counts.")
    lowercase: bool = Field(False, description="Fold the space's and the pairs' words.")
    tagged: bool = Field(False, description="Tokens are lemma_POS.")
    joiner: str | None = Field(None, description="What stands for a space inside a phrase.")
    candidates: Candidates = Candidates()


class TrainingSettings(Settings):
    """How vectors are trained from a corpus."""

    model: Literal["word2vec", "fasttext", "ppmi-svd"] = "word2vec"
    corpus_format: CorpusFormat | None = Field(None, description="By default from the file name.")
    encoding: str = Field("utf-8-sig", description="The corpus's encoding.")
    tokenize: bool = Field(True, description="Drop punctuation; false splits at white space only.")
    tokens: Literal["word", "lemma", "lemma_POS"] | None = Field(
        None, description="What a tagged corpus gives; by default lemmas, where it has them."
    )
    columns: list[str] = Field(["word", "pos", "lemma"], description="Those of vertical text.")
    join_particles: bool | None = Field(None, description="By default as the language writes them.")
    architecture: Literal["skipgram", "cbow"] = "skipgram"
    dimensions: int = Field(300, ge=1, le=limits.DIMENSIONS)
    window: PositiveInt = 5
    min_count: PositiveInt = 5
    epochs: PositiveInt = 5
    negative: PositiveInt = 5
    subsample: float = Field(1e-4, ge=0)
    contexts: PositiveInt = Field(50_000, description="ppmi-svd: the most frequent words used.")
    seed: int = Field(0, ge=0, lt=2**32)
    repeatable: bool = Field(False, description="Train with gensim on one thread.")


class EncoderSettings(Settings):
    """How a Transformer embeds a vocabulary."""

    encoder: str | None = Field(None, description="A Hugging Face model, by name or folder.")
    revision: str | None = None
    vocabulary: Name | None = Field(None, description="The space whose candidates to embed.")
    layer: int = Field(-1, description="0 is the embedding layer, -1 the last.")
    pooling: Literal["mean", "first", "last", "cls"] = "mean"


class SpaceSpec(VectorSettings, TrainingSettings, EncoderSettings):
    """A space. Give one of `vectors`, `corpus` and `encoder`."""

    language: Language
    vectors: Location | None = None
    corpus: Location | None = None
    shards: PositiveInt | None = Field(None, description="Jobs for the neighbor table, at least.")
    note: str = Field("", description="Shown wherever its scores are explained.")
    cite: str = ""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if [self.vectors, self.corpus, self.encoder].count(None) != 2:
            raise InputError("give exactly one of `vectors`, `corpus` and `encoder`")
        for origin, group in (("corpus", TrainingSettings), ("encoder", EncoderSettings)):
            idle = self.only(*group.model_fields)
            if idle and getattr(self, origin) is None:
                raise InputError(f"`{next(iter(idle))}` applies only to a space with `{origin}`")
        if self.encoder and (self.words is None) == (self.vocabulary is None):
            raise InputError("an encoder needs either `words` (a file) or `vocabulary` (a space)")
        return self
