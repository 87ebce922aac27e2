"""The JSON files that we share with bradygaster/squad: a manifest and three lists of squads.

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
from squad_fleet.core.files import Files, read_text
from squad_fleet.core.parsers import field_problems, parse_json
from squad_fleet.core.repos import parse_repo

T = TypeVar("T")


@dataclass(frozen=True)
class FileFormat(Generic[T]):
    """Where a JSON file lives in a project, and how it is read."""

    path: str
    schema: CoreSchema
    list_key: str = ""
    """The key of the file's list, unless the file is that list."""

    def read(self, files: Files, name: str = "") -> T | None:
        """Read and validate the file, if it is among `files`."""
        text = read_text(files, self.path)
        return None if text is None else self.parse(text, name)

    def read_list(self, files: Files) -> tuple[T | None, list[str]]:
        """Read what `salvage` can use of a list. A missing or blank file gives None."""
        text = read_text(files, self.path) or ""
        return self.salvage(text) if text.strip() else (None, [])

    def parse(self, text: str, name: str = "") -> T:
        """Parse and validate a file's text. An error calls the file `name`, or else `path`."""
        return self.check(parse_json(text, name or self.path), name)

    def check(self, data: object, name: str = "") -> T:
        """Validate data that is already parsed. Raises InvalidFile."""
        try:
            checked: T = self._validator.validate_python(data)
        except ValidationError as error:
            raise InvalidFile(name or self.path, field_problems(error)) from error
        return checked

    def salvage(self, text: str, name: str = "") -> tuple[T, list[str]]:
        """Parse a list without its unusable entries, and say what is wrong with each of those."""
        data = tidy_keys(parse_json(text, name or self.path))
        try:
            return self._validator.validate_python(data), []
        except ValidationError as error:
            entries = data.get(self.list_key) if isinstance(data, dict) else data
            places = [problem["loc"] for problem in error.errors()]
            bad = {next((step for step in place if isinstance(step, int)), -1) for place in places}
            if isinstance(entries, list):
                entries[:] = [entry for index, entry in enumerate(entries) if index not in bad]
            problems = [f"{name or self.path}: {problem}" for problem in field_problems(error)]
            return self.check(data, name), problems

    @cached_property
    def _validator(self) -> SchemaValidator:
        return SchemaValidator(self.schema)


@dataclass(frozen=True)
class Contact:
    """Where a squad takes work, and the labels that it wants on it."""

    repo: str
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class SquadManifest:
    """`.squad/manifest.json`: what a squad can do and where it takes work."""

    name: str
    capabilities: tuple[str, ...]
    contact: Contact
    accepts: list[str]
    version: str = "1.0.0"
    description: str = ""
    skills: tuple[str, ...] = ()


@dataclass(frozen=True)
class Upstream:
    """A squad above this one, as `.squad/upstream.json` lists it."""

    name: str
    type: str
    source: str
    ref: str = ""
    last_synced: str | None = None

    def __str__(self) -> str:
        return f"{self.name} → {self.source} ({', '.join(filter(None, [self.type, self.ref]))})"


@dataclass(frozen=True)
class RegistryEntry:
    """A peer, or a central registry of more peers, as `.squad/squad-registry.json` lists it."""

    path: str
    name: str = ""

    @property
    def is_registry(self) -> bool:
        """Whether it leads to another registry instead of a squad."""
        return self.path.endswith("squad-registry.json")


@dataclass(frozen=True)
class FleetChild:
    """A squad that HQ routes work to, with what routes an issue there."""

    name: str
    repo: str
    capabilities: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class FleetFile:
    """`.squad/fleet.json`: which repository is HQ, and the squads below it."""

    hq: str | None = None
    children: list[FleetChild] = field(default_factory=list)


def tidy_keys(data: Any) -> Any:
    """Normalise an object: case and stray spaces in a key do not matter, and null means absent."""
    if not isinstance(data, dict):
        return data
    return {name.strip().lower(): value for name, value in data.items() if value is not None}


def _key(of: CoreSchema, description: str, *, required: bool = False) -> schema.TypedDictField:
    described = {"pydantic_js_updates": {"description": description}}
    return schema.typed_dict_field(of, required=required, metadata=described)


def _record(build: Callable[..., object], **keys: schema.TypedDictField) -> CoreSchema:
    """Describe an object whose known keys go to `build`. The rest belong to other tools."""
    checked = schema.no_info_before_validator_function(tidy_keys, schema.typed_dict_schema(keys))
    return schema.no_info_after_validator_function(lambda values: build(**values), checked)


def _choice(*options: str, **other_spellings: str) -> CoreSchema:
    def tidy(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        typed = value.strip().lower()
        return other_spellings.get(typed.replace("-", "_"), typed)

    return schema.no_info_before_validator_function(tidy, schema.literal_schema(list(options)))


def _with_contact(data: Any) -> Any:
    """Accept `repo` at the top level, where the manual of bradygaster/squad puts it."""
    data = tidy_keys(data)
    if not isinstance(data, dict) or not isinstance(contact := data.get("contact", {}), dict):
        return data
    return data | {"contact": {"repo": data.get("repo")} | tidy_keys(contact)}


_TEXT = schema.str_schema(strip_whitespace=True)
_NAME = schema.str_schema(strip_whitespace=True, min_length=1, max_length=1000)
_REPOSITORY = schema.no_info_after_validator_function(
    parse_repo, _NAME, metadata={"pydantic_js_updates": {"pattern": r"\S/\S"}}
)
_WORDS = schema.no_info_after_validator_function(
    lambda words: tuple(dict.fromkeys(filter(None, words))), schema.list_schema(_TEXT)
)

_CONTACT = _record(
    Contact,
    repo=_key(_REPOSITORY, "The repository that takes this squad's work.", required=True),
    labels=_key(_WORDS, "Labels to put on issues that are delegated to this squad."),
)
_KINDS_OF_WORK = schema.list_schema(_choice("issues", "prs", pull_requests="prs"))
_MANIFEST = _record(
    SquadManifest,
    name=_key(_NAME, "The name that `squad delegate` takes.", required=True),
    version=_key(_TEXT, "The version of this squad, as its owners count it."),
    description=_key(_TEXT, "What the squad is for."),
    capabilities=_key(_WORDS, "What the squad can do, as keywords.", required=True),
    contact=_key(_CONTACT, "Where to send work.", required=True),
    accepts=_key(_KINDS_OF_WORK, "The kinds of work that other squads may send.", required=True),
    skills=_key(_WORDS, "The skills that the squad has."),
)

_UPSTREAM = _record(
    Upstream,
    name=_key(_NAME, "A name for this entry.", required=True),
    type=_key(_choice("local", "git", "export"), "What `source` is.", required=True),
    source=_key(_NAME, "A folder, a git URL or an exported file.", required=True),
    ref=_key(_TEXT, "The branch or tag of a git source. Default: its default branch."),
    last_synced=_key(schema.nullable_schema(_TEXT), "When `squad upstream sync` last read it."),
)
_REGISTRY_ENTRY = _record(
    RegistryEntry,
    name=_key(_TEXT, "A name for this entry. Work is delegated by the manifest's name."),
    path=_key(
        _NAME,
        "A folder or a repository; or, for a central registry, "
        "either of them followed by `/.squad/squad-registry.json`.",
        required=True,
    ),
)
_CHILD = _record(
    FleetChild,
    name=_key(_NAME, "The squad's name, unless it has a manifest.", required=True),
    repo=_key(_REPOSITORY, "The squad's repository.", required=True),
    capabilities=_key(_WORDS, "Words in an issue at HQ that route it to this squad."),
    labels=_key(_WORDS, "Labels on an issue at HQ that route it to this squad."),
)

MANIFEST: FileFormat[SquadManifest] = FileFormat(
    ".squad/manifest.json", schema.no_info_before_validator_function(_with_contact, _MANIFEST)
)

UPSTREAMS: FileFormat[list[Upstream]] = FileFormat(
    ".squad/upstream.json",
    _record(
        lambda upstreams: upstreams,
        upstreams=_key(schema.list_schema(_UPSTREAM), "The squads above this one.", required=True),
    ),
    list_key="upstreams",
)
REGISTRY: FileFormat[list[RegistryEntry]] = FileFormat(
    ".squad/squad-registry.json", schema.list_schema(_REGISTRY_ENTRY)
)
FLEET: FileFormat[FleetFile] = FileFormat(
    ".squad/fleet.json",
    _record(
        FleetFile,
        hq=_key(_REPOSITORY, "The repository that routes work and receives escalations."),
        children=_key(schema.list_schema(_CHILD), "The squads that HQ routes work to."),
    ),
    list_key="children",
)
