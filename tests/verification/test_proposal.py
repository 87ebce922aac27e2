"""`squad verify --propose`, with the scripted model."""

import tomllib

import pytest

from squad_fleet.core.toml_edits import with_keys
from squad_fleet.testing.model import steps
from tests.support.repos import commit, git, write
from tests.support.shop import SHOP

CONFIG = ".squad/config.toml"
BROKEN = '# Ours.\r\ntest = "no-such-runner" # now\r\n\r\n# Cheap.\r\n[models]\r\ndev = "haiku"\r\n'
WORKING = "python3 -S -m unittest -v"
ROLE = "Build Engineer"


@pytest.fixture
def project(make_project):
    return make_project(SHOP | {CONFIG: BROKEN, ".gitignore": "node_modules/\n"})


def test_proven_commands_are_written_and_the_model_sees_only_the_default_branch(
    squad, project, model
):
    git(project, "checkout", "--quiet", "-b", "other")
    commit(project, {"on_a_branch.txt": ""})
    write(project, {"uncommitted.txt": "", "node_modules/mine/index.js": ""})
    model.script(
        ROLE,
        steps.bash("ls; touch new"),
        steps.result(setup="sudo apt-get install libshop", test=WORKING),
        steps.result(setup="mkdir shelf && exit 3", test=WORKING),
        steps.result(setup="true", test=WORKING),
    )

    ran = squad("verify", "--propose", "--json")

    assert (ran.status, ran.json["tests"]["passed"]) == (0, 1)
    assert ran.json["proposed"] == {"setup": "true", "test": WORKING}
    assert 0 < ran.json["cost_usd"] <= 0.5
    written = BROKEN.replace("no-such-runner", WORKING).replace("now", 'now\r\nsetup = "true"')
    assert (project / CONFIG).read_bytes().decode() == written
    listing, as_root, failure = model.requests[-1].outputs
    assert "no-such-runner" in model.requests[0].task
    assert "test_shop.py" in listing and "Read-only" in listing
    assert not any(name in listing for name in ("on_a_branch", "uncommitted", "node_modules"))
    assert "needs root" in as_root and "$ sudo" not in ran.stderr and "exit status 3" in failure

    again = squad("verify", "--propose")
    assert again.status == 0 and "already run" in again.stdout and len(model.requests) == 4


def test_commands_that_run_no_tests_prove_nothing(squad, project, model):
    forged = ["true", r"printf '1..1\nok 1 - total\n'", r"printf '1..1\nok 1 - %s\n' $((6 * 7))"]
    model.script(ROLE, *(steps.result(test=test) for test in forged))

    ran = squad("verify", "--propose", "--json")

    assert (ran.status, ran.json["outcome"], ran.json["proposed"]) == (1, "cannot_run", None)
    for cause in ("names no test", "themselves name", "test files destroyed"):
        assert cause in ran.stderr
    assert (project / CONFIG).read_bytes().decode() == BROKEN


def test_only_a_person_starts_it_and_can_decline_the_setup(squad, project, model):
    model.script(ROLE, steps.result(setup="echo installing", test=WORKING))
    assert squad("verify", "--propose", env={"GITHUB_EVENT_NAME": "issues"}).status == 3
    assert model.requests == []

    ran = squad("verify", "--propose", stdin="n\n", tty=True)

    assert ran.status == 1 and 'setup = "echo installing"' in ran.stderr
    assert "$ echo installing" not in ran.stderr


@pytest.mark.parametrize(
    "before",
    [
        "",
        "#:schema config.json\n[models]\ntest = 'haiku'",
        "'test' = '''\n[a]\nsetup = 1 # no\n''' # yes\nsandbox_env.A = 'b'\n[models]\n",
        'note = """\ntest = 1\n"""\nsetup = [\n  ["a"], # b\n]\n',
    ],
)
def test_setting_keys_keeps_the_rest_of_a_file(before):
    keys = {"setup": 'a "b"\n\\ é', "test": "c # d", "services": [{"kind": "redis", "port": 1}]}
    after = with_keys(before, keys)
    assert tomllib.loads(after) == tomllib.loads(before) | keys
    assert after.count("# yes") == before.count("# yes")
    assert after.startswith("#:") == before.startswith("#:")
