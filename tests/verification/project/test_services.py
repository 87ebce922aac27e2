import shlex

import pytest

from squad_fleet.core.files import Folder
from squad_fleet.sandbox.services import ServiceSpec
from squad_fleet.verification.project.services import (
    client_command,
    service_from_action,
    service_from_container,
    services_from_call,
)
from tests.support.repos import write


def spec(kind, **settings):
    return ServiceSpec(kind=kind, **settings)


@pytest.mark.parametrize(
    ("image", "kind"),
    [
        ("postgres:16-alpine@sha256:0123", "postgres"),
        ("mirror.example:5000/library/postgres:16", "postgres"),
        ("bitnami/postgresql:16", "postgres"),
        ("postgis/postgis:16-3.4", "postgres"),
        ("mysql/mysql-server:8.0", "mysql"),
        ("mariadb:11", "mysql"),
        ("valkey/valkey", "redis"),
        ("redis/redis-stack-server", "redis"),
        ("example/postgres-exporter", None),
        ("postgrest/postgrest", None),
        ("", None),
    ],
)
def test_an_image_is_known_by_its_last_name(image, kind):
    assert service_from_container("db", image, {}) == (kind and spec(kind, host="db"))


@pytest.mark.parametrize(
    ("ports", "port"),
    [
        (["9187:9187", "5433:5432/tcp"], 5433),
        (["127.0.0.1:6543:5432"], 6543),
        (["5432/tcp"], 5432),
        (["0:5432"], 5432),
        ([5432], 5432),
    ],
)
def test_the_port_is_the_published_one_unless_that_is_random(ports, port):
    assert service_from_container("db", "postgres", {}, ports).port == port


@pytest.mark.parametrize(
    ("image", "env", "settings"),
    [
        ("postgres", {"POSTGRES_USER": "shop"}, {"user": "shop", "database": "shop"}),
        (
            "postgres",
            {"POSTGRES_PASSWORD": 12, "POSTGRES_DB": "a"},
            {"password": "12", "database": "a"},
        ),
        ("postgres", {"POSTGRES_PASSWORD": "a", "POSTGRES_HOST_AUTH_METHOD": "trust"}, {}),
        ("postgres", {"POSTGRES_PASSWORD": "${{ secrets.DB }}", "USER": "other"}, {}),
        ("postgres", {"POSTGRES_PORT": "1234"}, {}),
        ("mysql", {"MYSQL_ROOT_PASSWORD": "a", "MYSQL_PASSWORD": "b"}, {"password": "a"}),
        (
            "mysql",
            {"MARIADB_ROOT_PASSWORD": "a", "MYSQL_USER": "shop", "MYSQL_PASSWORD": "b"},
            {"root_password": "a", "user": "shop", "password": "b"},
        ),
        ("redis", {"REDIS_PASSWORD": "a"}, {}),
        ("bitnami/redis", {"REDIS_PASSWORD": "a"}, {"password": "a"}),
    ],
)
def test_the_account_is_what_the_image_makes_of_its_variables(image, env, settings):
    expected = spec(image.split("/")[-1], host="db", **settings)
    assert service_from_container("db", image, env) == expected


@pytest.mark.parametrize(
    ("options", "user"),
    [
        ("--health-cmd 'pg_isready -U x' -e POSTGRES_USER=shop", "shop"),
        ("--health-cmd '", "postgres"),
    ],
)
def test_a_containers_options_can_set_variables(options, user):
    assert service_from_container("db", "postgres", {}, [], options).user == user


@pytest.mark.parametrize(
    ("uses", "inputs", "expected"),
    [
        ("acme/redis-github-action@1", {"redis-version": 7}, spec("redis")),
        ("acme/setup-redis@v1", {"redis-port": 7000}, spec("redis", port=7000)),
        ("acme/setup-redis@v1", {"auto-start": "false"}, None),
        ("acme/setup-redis@v1", {"redis-port": "many"}, None),
        (
            "acme/postgresql-action@v1",
            {"postgresql user": "shop", "postgresql db": "a"},
            spec("postgres", user="shop", database="a"),
        ),
        (
            "acme/mysql-action@v1",
            {"host port": 3800, "container port": 3307, "mysql root password": "a"},
            spec("mysql", port=3800, password="a"),
        ),
        ("ikalnytskyi/action-setup-postgres@v7", {}, spec("postgres", password="postgres")),
        ("acme/postgres-backup@v1", {}, None),
        ("redis/setup-node@v1", {}, None),
        ("./.github/actions/redis", {}, None),
    ],
)
def test_an_action_is_known_by_its_name_and_inputs(uses, inputs, expected):
    assert service_from_action(uses, inputs) == expected


COMPOSE = """
services:
  web: {build: ., depends_on: {db: {condition: service_healthy}}}
  db:
    image: postgres:${VERSION:-16}
    env_file: db.env
    ports: ["${PORT?Set it}:5432"]
  cache:
    image: redis
    command: redis-server --requirepass a
    ports: [{target: 6379, published: 6380}]
  legacy: {image: mysql, profiles: [old]}
"""
DB = spec("postgres", user="shop", port=5440, host="db")
CACHE = spec("redis", password="a", port=6380, host="cache")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sudo systemctl start postgresql.service", [spec("postgres")]),
        ("sudo systemctl enable --now redis-server", [spec("redis")]),
        ("sudo systemctl disable --now mysql", []),
        ("sudo service mysql stop", []),
        ("sudo /etc/init.d/mysql start", [spec("mysql", password="root")]),
        ("sudo -E apt-get -y install libpq-dev postgresql-16", [spec("postgres")]),
        ("sudo apt-get install postgresql-client postgresql-16-postgis-3 redis-tools", []),
        ("redis-server --daemonize yes --port 7000", [spec("redis", port=7000)]),
        ("redis-server --version", []),
        ("docker run --rm --name db -dp 5440:5432 --env=POSTGRES_USER=shop postgres -N 9", [DB]),
        ("docker run --network redis alpine", []),
        ("docker run postgres psql -h db", []),
        ("docker compose -f /etc/compose.yaml up", []),
        ("docker compose up -d", [DB, CACHE]),
        ("docker-compose -f ../ci/compose.yaml up --wait web", [DB]),
        ("docker compose -f broken.yml up", []),
        ("docker compose -f absent.yml up", []),
        ("docker compose down", []),
        ("sudo", []),
    ],
)
def test_a_command_that_starts_servers_is_read(tmp_path, command, expected):
    write(tmp_path, {"ci/compose.yaml": COMPOSE, "ci/broken.yml": "services: ["})
    write(tmp_path, {"ci/.env": "PORT=5440 # a comment\r\n", "ci/db.env": "POSTGRES_USER='shop'"})
    assert services_from_call(shlex.split(command), Folder(tmp_path), "ci") == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("PGPASSWORD=a createdb -h localhost $NAME", "PGPASSWORD=a createdb -h localhost $NAME"),
        ("sudo -u postgres psql -c 'select 1'", "PGUSER=postgres psql -c 'select 1'"),
        ("docker compose exec -T db psql -U shop", "psql -U shop"),
        ("sudo mysqld --initialize", None),
        ("echo psql", None),
    ],
)
def test_a_client_needs_no_root_and_no_container(command, expected):
    assert client_command(command) == expected
