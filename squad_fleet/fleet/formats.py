"""The JSON files that we share with bradygaster/squad.

They are pydantic-core schemas rather than model classes, whose import would double the time of
`squad discover`. The same schemas produce the files in `schemas/`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic_core import CoreSchema, SchemaValidator, ValidationError
from pydantic_core import core_schema as schema

from squad_fleet.core.errors import InvalidFile
from squad_fleet.core.parsers import field_problems, parse_json
from squad_fleet.core.repos import parse_repo

T = TypeVar("T")

TEXT = schema.str_schema(strip_whitespace=True)
NAME = schema.str_schema(strip_whitespace=True, min_length=1, max_length=1000)
REPOSITORY = schema.no_info_after_validator_function(
    parse_repo, NAME, metadata={"pydantic_js_updates": {"pattern": r"\S/\S"}}
)
WORDS = schema.no_info_after_validator_function(
    lambda words: tuple(dict.fromkeys(filter(None, words))), schema.list_schema(TEXT)
)


@dataclass(frozen=True)
class FileFormat(Generic[T]):
    path: str
    schema: CoreSchema
    entries: str = ""
    """The key of the file's list, unless the file is that list."""

    def parse(self, text: str, name: str = "") -> T:
        return self.check(parse_json(text, name or self.path), name)

    def check(self, data: object, name: str = "") -> T:
        try:
            checked: T = self._validator.validate_python(data)
        except ValidationError as error:
            raise InvalidFile(name or self.path, field_problems(error)) from error
        return checked

    def salvage(self, text: str, name: str = "") -> tuple[T, list[str]]:
        """The list without its unusable entries, and what is wrong with each of those."""
        data = tidy_keys(parse_json(text, name or self.path))
        try:
            return self._validator.validate_python(data), []
        except ValidationError as error:
            entries = data.get(self.entries) if isinstance(data, dict) else data
            places = [problem["loc"] for problem in error.errors()]
            bad = {next((step for step in place if isinstance(step, int)), -1) for place in places}
            if isinstance(entries, list):
                entries[:] = [entry for index, entry in enumerate(entries) if index not in bad]
            problems = [f"{name or self.path}: {problem}" for problem in field_problems(error)]
            return self.check(data, name), problems

    @cached_property
    def _validator(self) -> SchemaValidator:
        return SchemaValidator(self.schema)


def key(of: CoreSchema, description: str, *, required: bool = False) -> schema.TypedDictField:
    described = {"pydantic_js_updates": {"description": description}}
    return schema.typed_dict_field(of, required=required, metadata=described)


def record(build: Callable[..., object], **keys: schema.TypedDictField) -> CoreSchema:
    """An object whose known keys become the arguments of `build`. Other keys are other tools'."""
    checked = schema.no_info_before_validator_function(tidy_keys, schema.typed_dict_schema(keys))
    return schema.no_info_after_validator_function(lambda values: build(**values), checked)


def tidy_keys(data: Any) -> Any:
    """Letter case and stray spaces in a key do not matter, and null means absent."""
    if not isinstance(data, dict):
        return data
    return {name.strip().lower(): value for name, value in data.items() if value is not None}


def choice(*options: str, **other_spellings: str) -> CoreSchema:
    def tidy(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        typed = value.strip().lower()
        return other_spellings.get(typed.replace("-", "_"), typed)

    return schema.no_info_before_validator_function(tidy, schema.literal_schema(list(options)))


# SEAM: `.squad/manifest.json`: what a squad can do and where it takes work.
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


# SEAM: The files that list other squads: upstreams, the registry and HQ's fleet.
@dataclass(frozen=True)
class Upstream:
    name: str
    type: str
    source: str
    ref: str = ""
    last_synced: str | None = None

    def __str__(self) -> str:
        return f"{self.name} → {self.source} ({', '.join(filter(None, [self.type, self.ref]))})"


@dataclass(frozen=True)
class RegistryEntry:
    path: str
    name: str = ""

    @property
    def is_registry(self) -> bool:
        return self.path.endswith("squad-registry.json")


@dataclass(frozen=True)
class FleetChild:
    name: str
    repo: str
    capabilities: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class FleetFile:
    hq: str | None = None
    children: list[FleetChild] = field(default_factory=list)


_UPSTREAM = record(
    Upstream,
    name=key(NAME, "A name for this entry.", required=True),
    type=key(choice("local", "git", "export"), "What `source` is.", required=True),
    source=key(NAME, "A folder, a git URL or an exported file.", required=True),
    ref=key(TEXT, "The branch or tag of a git source. Default: its default branch."),
    last_synced=key(schema.nullable_schema(TEXT), "When `squad upstream sync` last read it."),
)
_REGISTRY_ENTRY = record(
    RegistryEntry,
    name=key(TEXT, "A name for this entry. Work is delegated by the manifest's name."),
    path=key(
        NAME,
        "A folder or a repository; or, for a central registry, "
        "either of them followed by `/.squad/squad-registry.json`.",
        required=True,
    ),
)
_CHILD = record(
    FleetChild,
    name=key(NAME, "The squad's name, unless it has a manifest.", required=True),
    repo=key(REPOSITORY, "The squad's repository.", required=True),
    capabilities=key(WORDS, "Words in an issue at HQ that route it to this squad."),
    labels=key(WORDS, "Labels on an issue at HQ that route it to this squad."),
)

UPSTREAMS: FileFormat[list[Upstream]] = FileFormat(
    ".squad/upstream.json",
    record(
        lambda upstreams: upstreams,
        upstreams=key(schema.list_schema(_UPSTREAM), "The squads above this one.", required=True),
    ),
    entries="upstreams",
)
REGISTRY: FileFormat[list[RegistryEntry]] = FileFormat(
    ".squad/squad-registry.json", schema.list_schema(_REGISTRY_ENTRY)
)
FLEET: FileFormat[FleetFile] = FileFormat(
    ".squad/fleet.json",
    record(
        FleetFile,
        hq=key(REPOSITORY, "The repository that routes work and receives escalations."),
        children=key(schema.list_schema(_CHILD), "The squads that HQ routes work to."),
    ),
    entries="children",
)
