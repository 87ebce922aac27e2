"""Services, with a stub for the server. `tests/contract/test_services.py` has the real ones."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from squad_fleet.agent.sandbox_tools import writing_tools
from squad_fleet.agent.tools import ToolError
from squad_fleet.core.errors import BadInput
from squad_fleet.core.models import validate
from squad_fleet.sandbox.environment import ProjectEnvironment
from squad_fleet.sandbox.services import ServiceSpec, ServiceUnavailable, require_servers
from squad_fleet.testing.model.steps import bash
from squad_fleet.verification.settings import CheckSettings
from tests.support.sandbox import sh

DATA = "/var/lib/redis/6379"
STUB = """#!/bin/sh
[ ! -e damaged ] || { echo "The data is damaged"; exit 1; }
mkdir running || { echo "Another server has the data"; exit 1; }
trap 'rmdir running; exit' TERM
echo started >>starts
echo "Ready to accept connections"
while :; do sleep 0.02; done
"""


@pytest.fixture
def stub_server(squad, tmp_path):
    stub = tmp_path / "stubs/bin/valkey-server"
    stub.parent.mkdir(parents=True)
    stub.write_text(STUB)
    stub.chmod(0o755)
    squad.env["PATH"] = f"{stub.parent}:{squad.env['PATH']}"


@pytest.fixture
def open_copy(stub_server, open_workspace, local_repo):
    def open_copy(port=6379, **settings):
        workspace = open_workspace(local_repo, **settings)
        service = ServiceSpec(kind="redis", port=port, host="cache")
        workspace.environment = ProjectEnvironment(services=[service, service])
        return workspace.copy(workspace.checkout.head)

    return open_copy


def test_a_roles_shell_has_the_servers_but_its_file_tools_and_set_up_do_not(open_copy):
    with open_copy() as copy:
        tools = {tool.name: tool.run for tool in writing_tools(copy.sandbox())}
        tools["bash"]({"command": "true"})
        tools["write"]({"path": "new.txt", "content": ""})
        tools["read"]({"path": "new.txt"})
        assert tools["bash"]({"command": f"wc -l <{DATA}/starts; exit 3"}) == "2\n\n[Exit status 3]"
        assert "127.0.0.1" in tools["bash"]({"command": "getent hosts cache"})
        copy.reset(copy.base)
        assert sh(copy.sandbox(), f"wc -l <{DATA}/starts", services=True) == "1"
        with copy.installing() as sandbox:
            sh(sandbox, f"test ! -e {DATA}", services=True)


@pytest.mark.usefixtures("stub_server")
def test_the_roles_are_told_of_the_servers_and_have_them(shop, run_issue, roles, model):
    shop.commit({".squad/config.toml": 'services = ["redis"]'}, "chore: use Redis")
    roles.product_owner(bash(f"cat {DATA}/starts"), questions=["Which prices?"])
    run_issue(expect="needs_answers")
    first, second = model.requests_of("Product Owner")
    assert "- Redis at localhost:6379" in first.system
    assert second.last_output == "started\n"


def test_commands_at_the_same_moment_take_turns_with_the_data(open_copy):
    with open_copy() as copy, ThreadPoolExecutor() as pool:
        script = f"sleep 0.1; wc -l <{DATA}/starts"
        counts = pool.map(lambda _: sh(copy.sandbox(), script, services=True), range(3))
        assert sorted(counts) == ["1", "2", "3"]


def test_a_server_that_does_not_start_shows_its_log_and_gets_new_data(open_copy):
    with open_copy() as copy:
        bash = writing_tools(copy.sandbox())[0].run
        bash({"command": f"touch {DATA}/damaged"})
        with pytest.raises(ToolError, match=r"Redis on port 6379 did not start.*\nThe data is dam"):
            bash({"command": "touch ran"})
        assert bash({"command": "test ! -e ran && echo well"}) == "well\n"


def test_an_open_network_never_lets_tests_reach_the_server_that_has_the_port(open_copy):
    with (
        socket.create_server(("127.0.0.1", 0)) as users,
        open_copy(users.getsockname()[1], network=True) as copy,
        pytest.raises(ServiceUnavailable, match=r"in use on this machine.*services = \[\]"),
    ):
        copy.sandbox().run(["true"], services=True)


def test_a_missing_server_is_named_with_its_package(squad, tmp_path):
    with pytest.raises(ServiceUnavailable, match="apt-get install redis-server` or `brew install"):
        require_servers([ServiceSpec(kind="redis")], squad.host(env={"PATH": str(tmp_path)}))


def test_the_config_takes_names_and_tables():
    given = {"services": ["redis", {"kind": "postgres", "user": "shop"}]}
    assert list(map(str, validate(CheckSettings, given, "config").services)) == [
        "Redis at localhost:6379",
        "PostgreSQL at localhost:5432, user shop, database shop",
    ]


@pytest.mark.parametrize(
    ("services", "cause"),
    [
        (["mongodb"], "'postgres', 'mysql' or 'redis'"),
        (["redis", "redis"], "same port"),
        ([{"kind": "redis", "port": 80}], "port: Input should be greater"),
        ([{"kind": "redis", "host": "a b"}], "host: String should match"),
        ([{"kind": ["redis"]}], "kind: Input should be"),
    ],
)
def test_a_service_that_cannot_run_is_refused_in_the_config(services, cause):
    with pytest.raises(BadInput, match=cause):
        validate(CheckSettings, {"services": services}, "config")
