"""The settings that decide whom we believe, and as whom we write."""

from squad_fleet.core.data import Settings


class GitHubSettings(Settings):
    trusted_bots: tuple[str, ...] = ()
    """Exact logins, such as `my-fleet[bot]`, that count like a person with write access."""

    publish_with_app: bool = False
    """Write to this repository with the fleet's App or token, so that CI starts unapproved."""
