"""The settings of the spelling track."""

from typing import Literal, get_args

from pydantic import Field, PositiveInt

from derivbench.config.settings import Settings

Model = Literal["rules", "ngram", "lstm", "transformer", "pretrained", "hybrid"]
PROPOSERS = ("rules", "ngram", "lstm", "transformer")
NEURAL = ("lstm", "transformer", "pretrained")


class Spelling(Settings):
    models: list[Model] = Field(list(get_args(Model)), min_length=1)
    beam: int = Field(5, ge=1, le=100, description="The neural decoder's width.")
    steps: PositiveInt = Field(1200, description="Batches that a neural model trains on, per fold.")
    language_model: str = Field("openai-community/gpt2", description="A name or a folder.")
    shots: PositiveInt = Field(8, description="Training pairs shown to the language model.")
    shortlist: int = Field(3, ge=1, le=10, description="Words it takes from each other model.")
