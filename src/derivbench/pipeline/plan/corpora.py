"""From a corpus to trained vectors."""

from derivbench.config.corpora import TrainingSettings
from derivbench.config.locations import Download
from derivbench.pipeline.plan import sources
from derivbench.pipeline.plan.project import Plan
from derivbench.pipeline.stages.train_space import train_space
from derivbench.pipeline.step import Step


def trained(plan: Plan, name: str) -> Step:
    """It lies among the results, since `work` holds only what can be made again."""
    spec = plan.config.spaces[name]
    assert isinstance(spec.corpus, str | Download)
    return Step(
        train_space,
        plan.results / "vectors",
        corpus=sources.source(plan, spec.corpus, "space", name),
        training=spec.only(
            *TrainingSettings.model_fields, "language", "member", "encoding", "lowercase", "tagged"
        ),
        published=str(plan.results / f"vectors/{name}.bin"),
        label=name,
    )
