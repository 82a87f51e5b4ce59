from pathlib import Path

from derivbench.config.corpora import Repository
from derivbench.pipeline.stage import stage


@stage(unkeyed=["repository"], one_entry=True)
def export_repository(repository: Repository, out: Path) -> None:
    """Take files from a git repository at a commit, as one archive."""
    from derivbench.corpora import git

    git.export(repository, out / f"{repository.commit[:7]}.zip")
