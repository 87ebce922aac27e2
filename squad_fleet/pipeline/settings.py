"""The config's keys for the pipeline."""

from squad_fleet.github.settings import GitHubSettings


# A docstring would become part of the config's schema.
class PipelineSettings(GitHubSettings):  # noqa: D101
    companion_docs: bool | None = None
    """Whether code files get a `.md` file beside them. Default: if the repository has such."""
