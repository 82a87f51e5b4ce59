from pathlib import Path

from derivbench.pipeline import publishing
from derivbench.pipeline.stage import stage


@stage()
def publish_results(made: Path, publication: publishing.Publication) -> None:
    """Copy what a stage made to its place in the results folder."""
    publishing.publish(made, publication)
