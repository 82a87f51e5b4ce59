"""The settings of a corpus, and of training a space from it."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, PositiveInt, Tag, model_validator

from derivbench.config import limits
from derivbench.config.errors import InputError, without_secrets
from derivbench.config.locations import Location
from derivbench.config.settings import Settings

CorpusFormat = Literal["text", "leipzig", "conllu", "conll09", "vertical", "xml"]

TEXT_SETTINGS = ("corpus_format", "member", "encoding", "columns", "skip_elements", "deduplicate")
"""Those that decide a corpus's running text."""
LEMMATIZER_SETTINGS = ("lemmatizer", "spacy_model", "modernize", "join_particles")
"""Those that decide what a lemmatizer makes of it."""

Patterns = Annotated[
    list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class Repository(Settings):
    """Files of a git repository at a commit."""

    git: str = Field(min_length=1, description="The repository's address or folder.")
    commit: str = Field(description="The commit's full hash, since a branch or tag can move.")
    files: Patterns = Field(["**"], description="Globs; ** stands for any folders.")
    exclude: Patterns = Field([], description="Globs of files to leave out.")

    @model_validator(mode="after")
    def _pinned(self) -> Self:
        if len(self.commit) != 40 or set(self.commit.lower()) - set("0123456789abcdef"):
            raise InputError(
                f"`commit` must be a full hash of 40 digits, not {self.commit!r:.60}; "
                "`git ls-remote ADDRESS` lists those of the branches and tags"
            )
        return self

    def __str__(self) -> str:
        return f"{without_secrets(self.git)}@{self.commit[:7]}"


def _shape(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "<parts>"
    is_repository = isinstance(value, Repository) or (isinstance(value, dict) and "git" in value)
    return "<repository>" if is_repository else "<location>"


Part = Annotated[
    Annotated[Location, Tag("<location>")] | Annotated[Repository, Tag("<repository>")],
    Discriminator(
        _shape,
        custom_error_type="corpus_part",
        custom_error_message="a part is a path, an address or a mapping",
    ),
]
"""A file, folder, glob or archive; a download; or files of a repository."""

Corpus = Annotated[
    Annotated[Location, Tag("<location>")]
    | Annotated[Repository, Tag("<repository>")]
    | Annotated[list[Part], Field(min_length=1), Tag("<parts>")],
    Discriminator(_shape),
]


class CorpusSettings(Settings):
    """How the files of a corpus become lines of tokens."""

    corpus_format: CorpusFormat | None = Field(
        None, description="By default from each file's name and content."
    )
    tokenize: bool = Field(True, description="Drop punctuation; false splits at white space only.")
    tokens: Literal["word", "lemma", "lemma_POS"] | None = Field(
        None, description="What a tagged corpus gives; by default lemmas, where it has them."
    )
    columns: list[str] = Field(["word", "pos", "lemma"], description="Those of vertical text.")
    word_classes: bool = Field(False, description="Reduce tags to N, V, A, R and X.")
    join_particles: bool | None = Field(None, description="By default as the language writes them.")
    skip_elements: list[str] = Field([], description="Further XML elements that hold no text.")
    deduplicate: bool = Field(False, description="Keep only the first of equal lines.")
    lemmatizer: Literal["simplemma", "spacy"] | None = Field(
        None, description="Lemmatize running text: by dictionary, or with spaCy's parser."
    )
    spacy_model: str | None = Field(None, description="An installed spaCy model, or its folder.")
    modernize: bool = Field(True, description="Rewrite old spellings before lemmatizing.")

    @model_validator(mode="after")
    def _lemmatizer_fits(self) -> Self:
        if (self.lemmatizer == "spacy") != (self.spacy_model is not None):
            raise InputError("`lemmatizer: spacy` and `spacy_model` need each other")
        if self.lemmatizer and self.tokens == "word":
            raise InputError("`tokens: word` would discard the work of `lemmatizer`; drop one")
        if self.lemmatizer and not self.tokenize:
            raise InputError("`tokenize: false` does not apply with a `lemmatizer`")
        if not self.modernize and not self.lemmatizer:
            raise InputError("`modernize` applies only with a `lemmatizer`")
        if self.word_classes and self.tokens != "lemma_POS":
            raise InputError("`word_classes` applies only with `tokens: lemma_POS`")
        return self


class TrainingSettings(CorpusSettings):
    """How vectors are trained from a corpus. Those that differ from their defaults identify the
    vectors, so a default must never change."""

    model: Literal["word2vec", "fasttext", "ppmi-svd"] = "word2vec"
    architecture: Literal["skipgram", "cbow"] = "skipgram"
    dimensions: int = Field(300, ge=1, le=limits.DIMENSIONS)
    window: PositiveInt = 5
    min_count: PositiveInt = 5
    epochs: PositiveInt = 5
    negative: PositiveInt = 5
    subsample: float = Field(1e-4, ge=0)
    learning_rate: float = Field(0.025, gt=0, le=1, description="At the start of training.")
    shuffle: bool = Field(False, description="Train on the lines in random order.")
    contexts: PositiveInt = Field(50_000, description="ppmi-svd: the most frequent words used.")
    seed: int = Field(0, ge=0, lt=2**32)
    repeatable: bool = Field(False, description="Train with gensim on one thread.")
