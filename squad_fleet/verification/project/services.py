"""Recognises the servers that CI starts: in a container, by an action or by a shell command."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from pydantic import ValidationError

from squad_fleet.core.errors import BadInput
from squad_fleet.core.files import Files, read_text
from squad_fleet.core.log import suppressed
from squad_fleet.core.parsers import parse_yaml
from squad_fleet.sandbox.services import HOST_NAME, PRODUCTS, ServiceKind, ServiceSpec

# The last part of an image's name. Tools such as `postgres-exporter` must not match.
_IMAGES: dict[ServiceKind, str] = {
    "postgres": r"postgres(ql)?(-?\d+.*|-alpine)?|postgis|pgvector|timescaledb(-ha)?",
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
_DOCKER_SWITCH = r"-[ditP]+|--(detach|rm|init|interactive|tty|privileged|publish-all|read-only)"
_CLIENT_CALL = r"""(?x)
    (?: (?P<sudo> sudo (?: \s+ (?:-i?u\s*|--user[=\s]) postgres | \s+ -[EHin] )* \s+ )
      | docker (?: [\s-]compose )? \s+ exec (?: \s+ -[itT]+ )* \s+ [\w.-]+ \s+ )?
    (?P<call> (?: \w+=\S* \s+ )*
        (?: psql | createdb | createuser | dropdb | pg_restore | mysql | mysqladmin | mariadb
          | mysql_tzinfo_to_sql | redis-cli ) (?: \s | $ ) )
"""
_COMPOSE_FILES = ["compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"]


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
    if action.startswith("docker://"):
        return None
    words = re.split(r"[-_/.]", action.partition("/")[2])
    kind = next(filter(None, (_kind(_NAMES, word) for word in words)), None)
    if not kind or action.startswith(".") or any(re.fullmatch(_NOT_A_SERVER, w) for w in words):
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
        case ["docker" | "podman", "compose", *rest] | ["docker-compose", *rest]:
            with suppressed(BadInput, because="a broken compose file starts nothing"):
                found = list(_from_compose(rest, files, folder))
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
    found = re.fullmatch(rf"(?:default-)?({_PRODUCT})(?:-server)?(?:[-@=]\d.*)?", _unit(name))
    if not found or re.search(r"\d-(?!main)[a-z]", name) or not (kind := _kind(_NAMES, found[1])):
        return None
    return _spec(kind, {"password": "root"} if found[1].startswith("mysql") else {})


def _unit(name: str) -> str:
    return name.removesuffix(".service")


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
            return _from_image(name, word, env, ports, list(words))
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


def _from_image(
    name: str,
    image: str,
    env: Mapping[str, object],
    ports: Sequence[object],
    command: Sequence[str],
) -> ServiceSpec | None:
    kind = _kind(_IMAGES, image.partition("@")[0].rpartition("/")[2].partition(":")[0])
    if not kind:
        return None
    # Only the product's own variables count, and none of them moves the port.
    own = {key: value for key, value in env.items() if re.match(_NAMES[kind], key.lower())}
    settings = _settings(own) | {"port": ""}
    if env.get("POSTGRES_HOST_AUTH_METHOD") == "trust":
        settings["password"] = ""
    if kind == "redis":
        # The official image ignores REDIS_PASSWORD.
        settings = settings if "bitnami" in image else {}
        flags = " ".join(str(value) for key, value in own.items() if key.endswith("_ARGS"))
        settings |= _redis_arguments([*flags.split(), *command])
    inside = settings.get("port") or str(PRODUCTS[kind].port)
    mappings = [str(port).removesuffix("/tcp").split(":") for port in ports]
    published = [parts[-2] for parts in mappings if parts[1:] and parts[-1] == inside]
    settings["port"] = next((port for port in published if port.isdecimal() and int(port)), inside)
    return _spec(kind, settings | ({"host": name} if re.fullmatch(HOST_NAME, name) else {}))


def _from_compose(
    arguments: Sequence[str], files: Files, folder: str
) -> Iterator[ServiceSpec | None]:
    if "up" not in arguments:
        return
    before, after = iter(arguments[: arguments.index("up")]), arguments[arguments.index("up") :]
    options = [_option(word, before) for word in before]
    named = [value for option, value in options if option in {"-f", "--file"}]
    paths = [posixpath.normpath(posixpath.join(folder, name)) for name in named or _COMPOSE_FILES]
    services: dict[str, dict[str, Any]] = {}
    for path in paths:
        document = parse_yaml(_interpolated(read_text(files, path) or ""), path)
        for name, service in _mapping(_mapping(document).get("services")).items():
            services[name] = services.get(name, {}) | _mapping(service)
    wanted = [word for word in after if word in services]
    wanted = wanted or [name for name, service in services.items() if "profiles" not in service]
    for name in wanted:  # grows by what each depends on
        service = services.get(name, {})
        wanted += [other for other in _mapping(service.get("depends_on")) if other not in wanted]
        ports = [
            f"{port.get('published')}:{port.get('target')}" if isinstance(port, dict) else port
            for port in _list(service.get("ports"))
        ]
        command = " ".join(map(str, _list(service.get("command")))).split()
        env = _mapping(service.get("environment"))
        yield _from_image(name, str(service.get("image")), env, ports, command)


def _interpolated(text: str) -> str:
    """Give each of a compose file's variables its default."""
    return re.sub(r"\$\{\w+(?::?-([^}]*))?\}", lambda variable: variable[1] or "", text)


def _mapping(value: object) -> dict[str, Any]:
    """Read a compose mapping, which may also be a list of `name=value`."""
    if isinstance(value, dict):
        return {str(key): entry for key, entry in value.items()}
    return dict(str(entry).partition("=")[::2] for entry in _list(value))


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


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
