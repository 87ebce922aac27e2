"""The config's keys for the pipeline."""

from squad_fleet.core.data import Settings


class PipelineSettings(Settings):
    companion_docs: bool | None = None
    """Whether code files get a `.md` file beside them. Default: if the repository has such."""
