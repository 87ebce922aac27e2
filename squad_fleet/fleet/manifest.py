"""`.squad/manifest.json`: what a squad can do and where it takes work."""

from dataclasses import dataclass
from typing import Any

from pydantic_core import core_schema as schema

from squad_fleet.fleet.formats import (
    NAME,
    REPOSITORY,
    TEXT,
    WORDS,
    FileFormat,
    choice,
    key,
    record,
    tidy_keys,
)


@dataclass(frozen=True)
class Contact:
    repo: str
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class SquadManifest:
    name: str
    capabilities: tuple[str, ...]
    contact: Contact
    accepts: list[str]
    version: str = "1.0.0"
    description: str = ""
    skills: tuple[str, ...] = ()


def _with_contact(data: Any) -> Any:
    """The manual of bradygaster/squad puts `repo` at the top level."""
    data = tidy_keys(data)
    if not isinstance(data, dict) or not isinstance(contact := data.get("contact", {}), dict):
        return data
    return data | {"contact": {"repo": data.get("repo")} | tidy_keys(contact)}


_CONTACT = record(
    Contact,
    repo=key(REPOSITORY, "The repository that takes this squad's work.", required=True),
    labels=key(WORDS, "Labels to put on issues that are delegated to this squad."),
)
_KINDS_OF_WORK = schema.list_schema(choice("issues", "prs", pull_requests="prs"))
_MANIFEST = record(
    SquadManifest,
    name=key(NAME, "The name that `squad delegate` takes.", required=True),
    version=key(TEXT, "The version of this squad, as its owners count it."),
    description=key(TEXT, "What the squad is for."),
    capabilities=key(WORDS, "What the squad can do, as keywords.", required=True),
    contact=key(_CONTACT, "Where to send work.", required=True),
    accepts=key(_KINDS_OF_WORK, "The kinds of work that other squads may send.", required=True),
    skills=key(WORDS, "The skills that the squad has."),
)

MANIFEST: FileFormat[SquadManifest] = FileFormat(
    ".squad/manifest.json", schema.no_info_before_validator_function(_with_contact, _MANIFEST)
)
