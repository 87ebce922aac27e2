"""The database servers that a project's tests need, and where this machine keeps them."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from squad_fleet.core.errors import SquadError
from squad_fleet.core.host import Host
from squad_fleet.core.models import StrictModel
from squad_fleet.git.command import safe_search_path

ServiceKind = Literal["postgres", "mysql", "redis"]


class ServiceUnavailable(SquadError):
    """A service's server is missing or does not start, so the tests cannot run."""


@dataclass(frozen=True)
class ServerProduct:
    """What we know of one kind of server."""

    title: str
    port: int
    user: str
    programs: tuple[str, ...]
    """Its server's names, and those of the forks that stand in for it."""
    folders: tuple[str, ...]
    """Where distributions keep the server off the PATH, as patterns below `/`."""
    debian: str
    homebrew: str


PRODUCTS: dict[ServiceKind, ServerProduct] = {
    "postgres": ServerProduct(
        "PostgreSQL",
        port=5432,
        user="postgres",
        programs=("postgres",),
        folders=("usr/lib/postgresql/*/bin", "usr/pgsql-*/bin"),
        debian="postgresql",
        homebrew="postgresql",
    ),
    "mysql": ServerProduct(
        "MySQL",
        port=3306,
        user="root",
        programs=("mariadbd", "mysqld"),
        folders=("usr/sbin", "usr/libexec"),
        debian="default-mysql-server",
        homebrew="mysql",
    ),
    "redis": ServerProduct(
        "Redis",
        port=6379,
        user="",
        programs=("redis-server", "valkey-server"),
        folders=(),
        debian="redis-server",
        homebrew="redis",
    ),
}
HOST_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}"
_Line = Annotated[str, Field(max_length=200, pattern=r"^[^\x00-\x1f]*$")]


class ServiceSpec(StrictModel):
    """A server that runs inside the sandbox, for the tests and the roles."""

    kind: ServiceKind
    port: int = Field(default=0, ge=1024, le=65535)
    """Its port on `localhost`. The server's usual one if left out."""
    user: _Line = ""
    """An account that may do everything. `postgres` or `root` if left out."""
    password: _Line = ""
    """That account's password. The roles can read it, so no secret."""
    database: _Line = ""
    """A database to create. For PostgreSQL, the user's name if left out."""
    root_password: _Line = ""
    """The password of MySQL's `root`, if `user` is somebody else."""
    host: str = Field(default="localhost", pattern=f"^{HOST_NAME}$")
    """Another name for `localhost`, such as `db`."""

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, given: object) -> object:
        if not isinstance(given, dict) or str(given.get("kind")) not in PRODUCTS:
            return given
        product = PRODUCTS[given["kind"]]
        user = given.get("user") or product.user
        database = given.get("database") or (user if given["kind"] == "postgres" else "")
        return {"port": product.port, **given, "user": user, "database": database}

    def __str__(self) -> str:
        details = {"user": self.user, "password": self.password, "database": self.database}
        named = "".join(f", {name} {value}" for name, value in details.items() if value)
        return f"{PRODUCTS[self.kind].title} at {self.host}:{self.port}{named}"


def _from_name(entry: object) -> object:
    return {"kind": entry} if isinstance(entry, str) else entry


def _on_distinct_ports(specs: list[ServiceSpec]) -> list[ServiceSpec]:
    if len({spec.port for spec in specs}) < len(specs):
        raise ValueError("two services have the same port")
    return specs


_Entry = Annotated[
    ServiceSpec, BeforeValidator(_from_name, json_schema_input_type=ServiceKind | ServiceSpec)
]
ConfiguredServices = Annotated[list[_Entry], AfterValidator(_on_distinct_ports)]


def find_server(kind: ServiceKind, host: Host) -> Path | None:
    """Find a server's program: on the PATH, or else the newest that a distribution installed."""
    product = PRODUCTS[kind]
    installed = (str(folder) for glob in product.folders for folder in Path("/").glob(glob))
    newest_first = sorted(installed, key=_version_in, reverse=True)
    for folder in [*safe_search_path(host.env).split(os.pathsep), *newest_first]:
        for name in product.programs:
            if program := shutil.which(name, path=folder):
                return Path(program)
    return None


def missing_packages(specs: Iterable[ServiceSpec], host: Host) -> list[str]:
    """List the Debian packages that would bring the servers which this machine lacks."""
    return [product.debian for product in _missing(specs, host)]


def require_servers(specs: Sequence[ServiceSpec], host: Host) -> dict[ServiceKind, Path]:
    """Find each kind's server, or raise ServiceUnavailable with the packages to install."""
    otherwise = "To run the tests without, set `services = []` in the config."
    if specs and sys.platform == "darwin":
        raise ServiceUnavailable(
            f"The tests need {PRODUCTS[specs[0].kind].title}, which only the sandbox on Linux "
            f"can run. {otherwise}"
        )
    if missing := _missing(specs, host):
        titles = " and ".join(product.title for product in missing)
        debian = " ".join(product.debian for product in missing)
        homebrew = " ".join(product.homebrew for product in missing)
        raise ServiceUnavailable(
            f"The tests need {titles}, which this machine lacks. "
            f"Run `sudo apt-get install {debian}` or `brew install {homebrew}`. {otherwise}"
        )
    return {spec.kind: program for spec in specs if (program := find_server(spec.kind, host))}


def _missing(specs: Iterable[ServiceSpec], host: Host) -> list[ServerProduct]:
    kinds = dict.fromkeys(spec.kind for spec in specs)
    return [PRODUCTS[kind] for kind in kinds if not find_server(kind, host)]


def _version_in(folder: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", folder)]
