"""Real PostgreSQL, MySQL and Redis inside the sandbox."""

import os
import socket
from shlex import quote

import pytest

from squad_fleet.sandbox.environment import ProjectEnvironment
from squad_fleet.sandbox.services import ServiceSpec
from tests.contract.toolchains import with_toolchains
from tests.support.repos import git, write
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


WORKFLOW = """
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    services:
      postgres:
        image: postgres:17
        env: {POSTGRES_USER: shop, POSTGRES_PASSWORD: dummy, POSTGRES_DB: orders}
        ports: ["5433:5432"]
      redis:
        image: redis:7
        ports: [6379/tcp]
    steps:
      - uses: actions/checkout@v5
      - run: pip install django==5.2.* 'psycopg[binary]' redis
      - run: sudo -u postgres psql -p 5433 orders -c 'create table prepared ()'
      - run: python manage.py test
        env:
          REDIS_PORT: ${{ job.services.redis.ports[6379] }}
"""
MANAGE = """
import sys
from django.conf import settings
from django.core.management import execute_from_command_line

account = {"USER": "shop", "PASSWORD": "dummy", "NAME": "orders", "HOST": "localhost", "PORT": 5433}
settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", **account}},
    INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth"],
)
execute_from_command_line(sys.argv)
"""
TESTS = """
import os, socket, psycopg, redis, shop
from django.contrib.auth.models import Group
from django.test import TestCase

class Servers(TestCase):
    def test_django_makes_its_database(self):
        Group.objects.create(name="staff")
        self.assertEqual(Group.objects.distinct("name").count(), 1)

    def test_postgres_is_prepared_and_new(self):
        with psycopg.connect("postgres://shop:dummy@postgres:5433/orders") as orders:
            orders.execute("alter table prepared rename to used")

    def test_redis_is_new(self):
        self.assertEqual(redis.Redis(port=int(os.environ["REDIS_PORT"])).incr("runs"), 1)

    def test_the_machines_loopback_is_out_of_reach(self):
        self.assertRaises(ConnectionRefusedError, socket.create_connection, ("127.0.0.1", %d))
"""
NEW_TEST = """
    def test_price(self):
        self.assertEqual(shop.PRICE, 2)
"""


def test_django_passes_with_the_services_of_ci_and_each_run_gets_new_data(squad, make_local_repo):
    with socket.create_server(("127.0.0.1", 0)) as outside:
        tests = TESTS % outside.getsockname()[1]
        files = {"manage.py": MANAGE, "test_shop.py": tests, "shop.py": "PRICE = 1\n"}
        repo = make_local_repo(files | {".github/workflows/ci.yml": WORKFLOW})
        write(repo, {"shop.py": "PRICE = 2\n", "test_shop.py": tests + NEW_TEST})
        git(repo, "commit", "--all", "--message", "Raise the price")
        ran = squad("verify", "--base", "HEAD~1", "--json")
    assert (ran.status, ran.json["findings"], ran.json["flaky"]) == (0, [], []), ran.stdout
    assert ran.json["tests"] == {"passed": 5, "failed": 0, "skipped": 0}
    assert ["test_price" in name for name in ran.json["fails_without_change"]] == [True]
