"""The shell commands that set up, start and stop each kind of server inside the sandbox."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from shlex import join, quote

from squad_fleet.sandbox.services import PRODUCTS, ServiceKind, ServiceSpec

READY = b"+"
"""Printed before the command starts, so that no command can pass for a server's failure."""
_FUNCTIONS = """
within() { # seconds, test
  tries=$(($1 * 50)); shift
  until "$@"; do [ $((tries -= 1)) -gt 0 ] || return; sleep 0.02; done
}
gone() { ! kill -0 "$1"; }
settled() { grep -qsi "$2" "$3" || gone "$1"; }
started() { # process, pattern, file, folder, name
  within 90 settled "$@" && ! gone "$1" && return
  echo "$5 did not start. The end of its log:"; tail -n 15 "$4/log"; exit 1
}
"""
# The official images have the named time zones, without which Django's date lookups fail.
_MYSQL_TIME_ZONES = r"""zones=/usr/share/zoneinfo
echo 'USE mysql;'; echo 'SET autocommit = 0;'; echo 'LOCK TABLES time_zone WRITE,
  time_zone_name WRITE, time_zone_transition WRITE, time_zone_transition_type WRITE;'
{ mariadb-tzinfo-to-sql $zones || mysql_tzinfo_to_sql $zones; } 2>/dev/null |
  awk '/^(INSERT|SET @time_zone_id)/ { inside = 1 } inside; /;$/ { inside = 0 }'
echo 'COMMIT;'; echo 'UNLOCK TABLES;'"""


@dataclass(frozen=True)
class ServerScript:
    """How to run one server. Its commands start in the server's own folder."""

    initialise: str
    """Makes the data, with the account and the database."""
    start: Sequence[str]
    ready: tuple[str, str]
    """A pattern, and the file that holds it once the server takes connections."""
    stop_signal: str
    socket: str
    usual_sockets: Sequence[str]
    """Where clients look if they are given no host."""


def folder_of(spec: ServiceSpec) -> Path:
    """Return where the sandbox shows a server's files.

    Ubuntu's AppArmor profile lets MySQL write below `/var/lib/mysql` and hardly anywhere else.
    """
    return Path("/var/lib", spec.kind, str(spec.port))


def script_for(spec: ServiceSpec, program: Path, addresses: Sequence[str] = ()) -> ServerScript:
    """Build a server's commands. Without `addresses`, it listens on all that the sandbox has."""
    return _BUILDERS[spec.kind](spec, program, addresses)


def around_command(servers: Sequence[tuple[ServiceSpec, ServerScript]]) -> list[str]:
    """Build the words that run a command, put after them, while the servers run."""
    start, wait, stop = [], [], []
    for spec, script in reversed(servers):  # the first of a kind gets the usual socket
        folder, process = folder_of(spec), f"$server{spec.port}"
        # A command that was killed leaves these behind.
        start += [f"rm -f {folder}/log {folder}/*.lock {folder}/.*.lock {folder}/data/*.pid"]
        start += [f"(cd {folder} && exec {join(script.start)} >log 2>&1 </dev/null) &"]
        start += [f"server{spec.port}=$!"]
        for link in map(Path, script.usual_sockets):
            start += [f"mkdir -p {link.parent}; ln -sfn {folder}/{script.socket} {link}"]
        pattern, file = script.ready
        name = f"{PRODUCTS[spec.kind].title} on port {spec.port}"
        wait += [f"started {process} {join([pattern, f'{folder}/{file}', str(folder), name])}"]
        stop += [f"kill -{script.stop_signal} {process}; within 20 gone {process}"]
    lines = [
        _FUNCTIONS,
        *["{", *start, *wait, "} 2>/dev/null"],
        f"printf {READY.decode()}",
        "trap : INT TERM",  # which a command may send to its whole group
        '(exec "$@"); status=$?',
        *["{", *stop, "} 2>/dev/null"],
        "exit $status",
    ]
    return ["/bin/sh", "-c", "\n".join(lines), "sandbox"]


def _postgres(spec: ServiceSpec, program: Path, addresses: Sequence[str]) -> ServerScript:
    program = program.resolve()  # to find its own initdb
    method = "scram-sha-256" if spec.password else "trust"
    options = f"-D data -U postgres -E UTF8 --auth-local=trust --auth-host={method} --no-sync"
    initdb = f"TZ=UTC {quote(str(program.with_name('initdb')))} {options} --wal-segsize=1"
    # The official image sorts as American English does, a locale that many machines lack.
    locales = ["en_US.UTF-8", "C.UTF-8 --locale-provider=icu --icu-locale=en-US", "C"]
    user, database = (_quoted(name, '"') for name in (spec.user, spec.database))
    password = _quoted(spec.password, "'")
    statements = [
        *[f"CREATE ROLE {user} SUPERUSER CREATEDB CREATEROLE LOGIN"] * (spec.user != "postgres"),
        *(f"ALTER ROLE {role} PASSWORD {password}" for role in (user, "postgres")),
        *[f"CREATE DATABASE {database} OWNER {user}"] * (spec.database != "postgres"),
    ]
    quick = ["-c", "fsync=off", "-c", "full_page_writes=off"]
    single = [str(program), "--single", "-D", "data", *quick, "-c", "exit_on_error=on", "postgres"]
    attempts = " || ".join(f"{initdb} --locale={locale}" for locale in locales)
    listen = ["-h", ",".join(addresses) or "*", "-p", str(spec.port), "-k", str(folder_of(spec))]
    socket = f".s.PGSQL.{spec.port}"
    return ServerScript(
        initialise=f"({attempts}) && {_printed(statements)} | {join(single)}",
        start=[str(program), "-D", "data", *quick, *listen],
        ready=("^ready", "data/postmaster.pid"),
        stop_signal="INT",
        socket=socket,
        usual_sockets=[f"/run/postgresql/{socket}", f"/tmp/{socket}"],
    )


def _mysql(spec: ServiceSpec, program: Path, addresses: Sequence[str]) -> ServerScript:
    folder = folder_of(spec)
    options = [
        "--no-defaults",
        f"--datadir={folder}/data",
        "--character-set-server=utf8mb4",
        "--innodb-flush-log-at-trx-commit=2",
        "--innodb-use-native-aio=0",
        "--loose-innodb-log-file-size=16M",
        "--loose-innodb-redo-log-capacity=32M",
    ]
    server = [str(program), *options, "--skip-log-bin"]
    prefix = program.resolve().parent.parent
    search = quote(f"{prefix}/bin:{prefix}/scripts")
    statements = f"{{ {_printed(_mysql_accounts(spec))}; {_MYSQL_TIME_ZONES}; }} >initial.sql"
    if program.name == "mariadbd":
        install = f"mariadb-install-db {join(options)} --skip-test-db"
        install += " --auth-root-authentication-method=normal"
        create = f"{install} && {join(server)} --bootstrap <initial.sql"
    else:
        server += ["--loose-mysqlx=OFF", "--secure-file-priv="]
        create = f"{join(server)} --initialize-insecure --init-file={folder}/initial.sql"
    listen = [f"--port={spec.port}", f"--socket={folder}/socket"]
    return ServerScript(
        initialise=f"PATH={search}:$PATH; {statements} && {create} && rm initial.sql",
        start=[*server, *listen, *[f"--bind-address={','.join(addresses)}"] * bool(addresses)],
        ready=("ready for connections", "log"),
        stop_signal="TERM",
        socket="socket",
        usual_sockets=["/run/mysqld/mysqld.sock", "/tmp/mysql.sock"],
    )


def _mysql_accounts(spec: ServiceSpec) -> list[str]:
    statements = [
        "FLUSH PRIVILEGES",
        "DROP USER IF EXISTS root@'127.0.0.1', root@'::1'",
    ]
    for user, password in {"root": spec.root_password, spec.user: spec.password}.items():
        for host in ("localhost", "%"):
            account = f"{_mysql_string(user)}@'{host}'"
            statements += [
                f"CREATE USER IF NOT EXISTS {account}",
                f"ALTER USER {account} IDENTIFIED BY {_mysql_string(password)}",
                f"GRANT ALL ON *.* TO {account} WITH GRANT OPTION",
            ]
    if spec.database:
        statements += [f"CREATE DATABASE IF NOT EXISTS {_quoted(spec.database, '`')}"]
    return statements


def _mysql_string(text: str) -> str:
    return _quoted(text.replace("\\", "\\\\"), "'")


def _redis(spec: ServiceSpec, program: Path, addresses: Sequence[str]) -> ServerScript:
    options = ["--port", str(spec.port), "--unixsocket", f"{folder_of(spec)}/socket"]
    options += ["--bind", *addresses] * bool(addresses)
    options += ["--requirepass", spec.password] * bool(spec.password)
    if spec.user not in {"", "default"}:
        password = f">{spec.password}" if spec.password else "nopass"
        options += ["--user", spec.user, "on", password, "~*", "&*", "+@all"]
    return ServerScript(
        initialise="",
        start=[str(program), *options],
        ready=("ready to accept connections", "log"),
        stop_signal="TERM",  # on which it saves its data
        socket="socket",
        usual_sockets=["/run/redis/redis-server.sock"],
    )


def _quoted(text: str, mark: str) -> str:
    return f"{mark}{text.replace(mark, mark * 2)}{mark}"


def _printed(statements: Sequence[str]) -> str:
    return join(["printf", r"%s;\n", *statements])


_BUILDERS: dict[ServiceKind, Callable[[ServiceSpec, Path, Sequence[str]], ServerScript]] = {
    "postgres": _postgres,
    "mysql": _mysql,
    "redis": _redis,
}
