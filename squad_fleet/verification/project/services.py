"""Recognises the servers that CI starts: in a container, by an action or by a shell command."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from pydantic import ValidationError

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files
from squad_fleet.core.log import suppressed
from squad_fleet.sandbox.services import HOST_NAME, PRODUCTS, ServiceKind, ServiceSpec
from squad_fleet.verification.project.compose import Container, compose_containers

# The last part of an image's name. Tools such as `postgres-exporter` must not match.
_IMAGES: dict[ServiceKind, str] = {
    "postgres": r"postgres(ql)?(-?\d+.*|-alpine)?|postgis|pgvector|pgrouting|timescaledb.*",
    "mysql": r"(mysql|mariadb|percona)(-server|-\d+.*)?",
    "redis": r"(redis|valkey)(-stack)?(-server|-\d+.*)?|keydb",
}
# A word in the name of an action, a system service or a package.
_NAMES: dict[ServiceKind, str] = {
    "postgres": "postgres(?:ql)?|postgis",
    "mysql": "mysqld?|mariadb",
    "redis": "redis|valkey",
}
_PRODUCT = "|".join(_NAMES.values())
# Images' variables and actions' inputs, without the product's name.
_SETTINGS = {
    "user": ("user", "username"),
    "password": ("password", "pass"),
    "database": ("db", "database", "dbname", "db_name", "database_name"),
    "root_password": ("root_password",),
    "port": ("host_port", "port"),
}
# Where an action's defaults are not the server's own.
_ACTION_DEFAULTS = {
    "ikalnytskyi/action-setup-postgres": {"password": "postgres"},
    "ankane/setup-postgres": {"user": "runner"},
    "getong/mariadb-action": {"database": "test"},
}
_NOT_A_SERVER = r"client|cli|tools?|dump|backup|restore|migrat\w+|lint\w*|schema|query|deploy"
_SYSTEM_SERVICE = rf"(?:default-)?({_PRODUCT})(?:-server)?(?:-[\d.]+|[@=].*)?(?:\.service)?"
_DOCKER_SWITCH = r"-[ditP]+|--(detach|rm|init|interactive|tty|privileged|publish-all|read-only)"
_CLIENT_CALL = r"""(?x)
    (?: (?P<sudo> sudo (?: \s+ (?:-i?u\s*|--user[=\s]) postgres | \s+ -[EHin] )* \s+ )
      | docker (?: [\s-]compose )? \s+ exec (?: \s+ -[itT]+ )* \s+ [\w.-]+ \s+ )?
    (?P<call> (?: \w+=\S* \s+ )*
        (?: psql | createdb | createuser | dropdb | pg_restore | mysql | mysqladmin | mariadb
          | mysql_tzinfo_to_sql | redis-cli ) (?: \s | $ ) )
"""


def service_from_container(
    name: str,
    image: str,
    env: Mapping[str, object],
    ports: Sequence[object] = (),
    options: str = "",
) -> ServiceSpec | None:
    """Describe a job's service container, or return None if it is no server that we run.

    Where CI picks a port at random, or the job is in a container too, it is the container's own.
    """
    with suppressed(ValueError, because="options with an open quote add nothing"):
        return _from_docker_run([*shlex.split(options), image], name, env, ports)
    return _from_docker_run([image], name, env, ports)


def service_from_action(uses: str, inputs: Mapping[str, object]) -> ServiceSpec | None:
    """Describe the server that a marketplace action starts, going by its name and its inputs."""
    action = uses.partition("@")[0].lower()
    words = re.split(r"[-_/.]", action.partition("/")[2])
    kind = next(filter(None, (_kind(_NAMES, word) for word in words)), None)
    if (
        not kind
        or action.startswith((".", "docker:"))
        or any(re.fullmatch(_NOT_A_SERVER, w) for w in words)
    ):
        return None
    if str(inputs.get("auto-start")).lower() == "false":
        return None
    return _spec(kind, _ACTION_DEFAULTS.get(action, {}) | _settings(inputs))


def services_from_call(words: Sequence[str], files: Files, folder: str) -> list[ServiceSpec]:
    """List the servers that one shell command starts. It runs in `folder` of `files`."""
    program, *arguments = _without_sudo(words) or [""]
    found: Iterable[ServiceSpec | None] = []
    match [posixpath.basename(program), *arguments]:
        case ["docker" | "podman", "run", *rest] | ["docker", "container", "run", *rest]:
            found = [_from_docker_run(rest)]
        case ["docker" | "podman", "compose", *rest] | ["docker-compose", *rest] if "up" in rest:
            with suppressed(BadInput, because="a broken compose file starts nothing"):
                found = _from_compose(rest, files, folder)
        case ["systemctl", *rest] if {"start", "restart", "--now"} & {*rest} and not (
            {"disable", "mask"} & {*rest}
        ):
            found = map(_system_service, rest)
        case ["service", unit, "start" | "restart", *_]:
            found = [_system_service(unit)]
        case [unit, "start" | "restart", *_] if "/init.d/" in program:
            found = [_system_service(unit)]
        case ["pg_ctlcluster", *rest] if {"start", "restart"} & {*rest}:
            found = [_system_service("postgresql")]
        case ["apt-get" | "apt", *rest] if "install" in rest:
            found = map(_system_service, rest)
        case ["redis-server" | "valkey-server", *rest] if not {"-v", "--version"} & {*rest}:
            found = [_spec("redis", _redis_arguments(rest))]
    return list(dict.fromkeys(filter(None, found)))


def client_command(text: str) -> str | None:
    """Rewrite a call of a database's client for the sandbox, or return None for any other command.

    Such a call prepares the tests' data. It needs neither `sudo` nor `docker exec` there.
    """
    found = re.match(_CLIENT_CALL, text)
    if not found:
        return None
    as_postgres = "PGUSER=postgres " if "postgres" in (found["sudo"] or "") else ""
    return as_postgres + text[found.start("call") :]


def _without_sudo(words: Sequence[str]) -> list[str]:
    rest = list(words)
    while rest and re.fullmatch(r"sudo|nohup|env|-\w+|\w+=.*", rest[0]):
        del rest[0]
    return rest


def _system_service(name: str) -> ServiceSpec | None:
    """Describe the server of a systemd unit or a Debian package, as GitHub's runner has it."""
    found = re.fullmatch(_SYSTEM_SERVICE, name)
    if not (found and (kind := _kind(_NAMES, found[1]))):
        return None
    return _spec(kind, {"password": "root"} if found[1].startswith("mysql") else {})


def _from_docker_run(
    arguments: Sequence[str],
    name: str = "",
    env: Mapping[str, object] | None = None,
    ports: Sequence[object] = (),
) -> ServiceSpec | None:
    """Read the options, the image and the image's command, on top of what is already known."""
    env, ports, words = dict(env or {}), list(ports), iter(arguments)
    for word in words:
        if not word.startswith("-"):
            return _server_in(Container(name, word, env, ports, list(words)))
        if re.fullmatch(_DOCKER_SWITCH, word):
            continue
        option, value = _option(word, words)
        if option in {"-e", "--env"}:
            variable, _, content = value.partition("=")
            env[variable] = content
        elif option in {"-p", "--publish"}:
            ports.append(value)
        elif option == "--name":
            name = name or value
    return None


def _option(word: str, following: Iterator[str]) -> tuple[str, str]:
    """Split `--name=value`, `-pVALUE` or `-dp VALUE`, taking the next word if need be."""
    if short := re.fullmatch(r"-[dit]*(\w)=?(.*)", word):
        return f"-{short[1]}", short[2] or next(following, "")
    option, equals, value = word.partition("=")
    return option, value if equals else next(following, "")


def _from_compose(arguments: list[str], files: Files, folder: str) -> list[ServiceSpec | None]:
    before, after = iter(arguments[: arguments.index("up")]), arguments[arguments.index("up") :]
    options = [_option(word, before) for word in before]
    named = [value for option, value in options if option in {"-f", "--file"}]
    return list(map(_server_in, compose_containers(files, folder, named, after)))


def _server_in(container: Container) -> ServiceSpec | None:
    image, env, command = container.image, container.env, container.command
    kind = _kind(_IMAGES, image.partition("@")[0].rpartition("/")[2].partition(":")[0])
    if not kind or client_command(" ".join(command)):
        return None
    # Only the product's own variables count, and none of them moves the port.
    own = {key: value for key, value in env.items() if re.match(_NAMES[kind], key.lower())}
    settings = _settings(own) | {"port": ""}
    if env.get("POSTGRES_HOST_AUTH_METHOD") == "trust":
        settings["password"] = ""
    if kind == "redis":
        settings = settings if "bitnami" in image else {}  # the official image reads no variable
        flags = " ".join(str(value) for key, value in own.items() if key.endswith("_ARGS"))
        settings |= _redis_arguments([*flags.split(), *command])
    settings["port"] = _published(settings.get("port") or str(PRODUCTS[kind].port), container.ports)
    if re.fullmatch(HOST_NAME, container.name):
        settings["host"] = container.name
    return _spec(kind, settings)


def _published(inside: str, ports: Sequence[object]) -> str:
    """Return the fixed port at which a container's own is reached, or else that one."""
    mappings = [str(port).removesuffix("/tcp").split(":") for port in ports]
    outside = [parts[-2] for parts in mappings if parts[1:] and parts[-1] == inside]
    return next((port for port in outside if re.fullmatch(r"[1-9]\d*", port)), inside)


def _redis_arguments(words: Sequence[str]) -> dict[str, str]:
    values = dict(pairwise(words))
    options = {"port": "--port", "password": "--requirepass"}
    return {
        name: values[option].strip("\"'") for name, option in options.items() if option in values
    }


def _settings(given: Mapping[str, object]) -> dict[str, str]:
    """Find the account, database and port among variables or inputs, however they are spelled."""
    plain = {
        re.sub(rf"^({_PRODUCT})_", "", re.sub(r"[- ]", "_", key.lower())): str(value)
        for key, value in given.items()
        if value not in (None, "") and "${{" not in str(value)
    }
    return {
        setting: plain[name]
        for setting, names in _SETTINGS.items()
        for name in reversed(names)
        if name in plain
    }


def _spec(kind: ServiceKind, settings: dict[str, str]) -> ServiceSpec | None:
    if kind == "mysql" and settings.get("user", "root") == "root":
        password = settings.pop("root_password", "") or settings.get("password", "")
        settings |= {"password": password}
    with suppressed(ValidationError, because="no server could start with these settings"):
        return ServiceSpec.model_validate({"kind": kind, **settings})
    return None


def _kind(patterns: Mapping[ServiceKind, str], name: str) -> ServiceKind | None:
    return next((kind for kind, regex in patterns.items() if re.fullmatch(regex, name)), None)
