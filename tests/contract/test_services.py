"""Real PostgreSQL, MySQL and Redis inside the sandbox."""

import os
import socket
from shlex import quote

import pytest

from squad_fleet.sandbox.environment import ProjectEnvironment
from squad_fleet.sandbox.services import ServiceSpec
from tests.contract.toolchains import with_toolchains
from tests.support.sandbox import sh
from tests.support.tools import server

pytestmark = pytest.mark.contract

PASSWORD = 'it\'s "$HOME" \\'


@pytest.fixture(autouse=True)
def servers(squad):
    squad.env = with_toolchains(squad.env)
    squad.env["PATH"] = os.pathsep.join([str(server("mysqld").parent), squad.env["PATH"]])


@pytest.fixture
def open_copy(open_workspace, local_repo):
    def open_copy(*services, **settings):
        workspace = open_workspace(local_repo, **settings)
        workspace.environment = ProjectEnvironment(services=services)
        return workspace.copy(workspace.checkout.head)

    return open_copy


def run(copy, script):
    return sh(copy.sandbox(), script, services=True, env={"WORD": PASSWORD}).splitlines()


def test_postgres_has_the_account_and_keeps_a_roles_data_until_the_reset(open_copy):
    service = ServiceSpec(kind="postgres", user="My-shop", password=PASSWORD, host="db")
    psql = 'PGPASSWORD="$WORD" psql -qAt -U My-shop'
    with open_copy(service) as copy:
        run(copy, f"{psql} -h db -c \"create table fruit as values ('apple'), ('Banana')\"")
        assert copy.sandbox().run(["sleep", "60"], timeout=2, services=True).timed_out
        assert run(copy, f"{psql} -c 'table fruit order by 1'") == ["apple", "Banana"]
        run(copy, "! PGPASSWORD=wrong psql -h localhost -U My-shop -l")
        copy.reset(copy.base)
        assert run(copy, f"{psql} -h localhost -c \"select to_regclass('fruit') is null\"") == ["t"]


def test_mysql_has_both_accounts_and_the_time_zones(open_copy):
    accounts = {"user": "shop", "password": PASSWORD, "root_password": "root"}
    noon = "convert_tz('2020-01-01 12:00', 'UTC', 'Asia/Tokyo')"
    create = quote(f"create table hours select hour({noon})")
    with open_copy(ServiceSpec(kind="mysql", port=3307, database="my-shop", **accounts)) as copy:
        run(copy, f"MYSQL_PWD=root mysql -u root my-shop -e {create}; ! mysql -u root")
        mysql = 'MYSQL_PWD="$WORD" mysql -N -h 127.0.0.1 -P 3307 -u shop my-shop'
        assert run(copy, f"{mysql} -e 'select * from hours'") == ["21"]


def test_redis_also_runs_with_an_open_network(open_copy):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    cli = f'REDISCLI_AUTH="$WORD" redis-cli -p {port}'
    with open_copy(ServiceSpec(kind="redis", port=port, password=PASSWORD), network=True) as copy:
        assert run(copy, f"{cli} set fruit apple") == ["OK"]
        assert run(copy, f"{cli} get fruit") == ["apple"]
        assert run(copy, f"{cli} config get bind")[1] in {"127.0.0.1", "127.0.0.1 ::1"}
    socket.create_server(("127.0.0.1", port)).close()  # the server has gone
