"""Finding other squads.

`squad discover` must start fast, so GitHub's client and the config's models load only if they are
needed.
"""

from collections.abc import Sequence

from squad_fleet.core.files import Files, read_text
from squad_fleet.core.parsers import parse_toml
from squad_fleet.fleet.discovery.directory import SquadDirectory
from squad_fleet.fleet.discovery.finder import Discovery, ManifestSource
from squad_fleet.services.context import Context

_CONFIG = ".squad/config.toml"


def find_squads(context: Context, orgs: Sequence[str] = ()) -> SquadDirectory:
    """Find the squads that our lists name, and those in `orgs` and the configured organisations."""
    has_settings = "fleet" in parse_toml(read_text(context.files, _CONFIG) or "", _CONFIG)
    configured = context.config.fleet.orgs if has_settings else []
    return discovery_for(context).find_all([*configured, *orgs])


def discovery_for(context: Context, files: Files | None = None) -> Discovery:
    """Build the finder that follows the lists in `files`, or else our own."""

    def github() -> ManifestSource:
        from squad_fleet.fleet.discovery.github_source import GitHubManifests

        return GitHubManifests(context.github)

    return Discovery(context.host, context.root, files or context.files, github)
