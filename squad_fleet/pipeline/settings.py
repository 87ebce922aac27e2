"""The config's keys for the pipeline."""

from squad_fleet.github.settings import GitHubSettings


class PipelineSettings(GitHubSettings):
    companion_docs: bool | None = None
    """Whether code files get a `.md` file beside them. Default: if the repository has such."""
