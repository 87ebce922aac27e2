"""The files that list other squads: upstreams, the registry and HQ's fleet."""

from dataclasses import dataclass, field

from pydantic_core import core_schema as schema

from squad_fleet.fleet.formats import NAME, REPOSITORY, TEXT, WORDS, FileFormat, choice, key, record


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
