"""The diagnostic log, behind `--verbose` and `RUNNER_DEBUG`."""

import logging
import re

import pytest

ON_ACTIONS = {"GITHUB_ACTIONS": "true", "RUNNER_DEBUG": "1"}


def log_of(ran):
    """List the messages of the log, without the place that each comes from."""
    return re.findall(r"^\[\w+:\d+\] (.*)", ran.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("arguments", "debug"),
    [
        ("--verbose poll --work", ""),
        ("poll --work --verbose", ""),
        ("poll --work", "1"),
        ("--verbose poll --work --verbose", "1"),
    ],
)
def test_each_request_process_and_ignored_error_is_logged_once(
    squad, fake_github, make_github_repo, arguments, debug
):
    make_github_repo({"app.py": ""})
    fake_github.log.clear()

    ran = squad(*arguments.split(), env={"RUNNER_DEBUG": debug})

    log = log_of(ran)
    sent = [each for each in fake_github.log if each.route or "graphql" in each.path]  # not git's
    assert len([line for line in log if line.startswith(("GET ", "POST "))]) == len(sent)
    assert log.count("GET /repos/acme/app: 200") == 1
    assert len([line for line in log if line.startswith("git ls-remote")]) == 1
    ignored = "Ignored FileNotFoundError(2, 'No such file or directory'): any order will do"
    assert log.count(ignored) == 1
    quiet = squad("poll", "--work", env={"RUNNER_DEBUG": "0"})
    assert ran.stdout and (quiet.status, quiet.stdout, quiet.stderr) == (0, ran.stdout, "")


@pytest.mark.parametrize("arguments", ["task --verbose list", "task list --verbose"])
def test_a_command_of_a_group_takes_the_option_too(squad, make_github_repo, arguments):
    make_github_repo({"app.py": ""})
    assert log_of(squad(*arguments.split())).count("GET /repos/acme/app: 200") == 1


def test_the_log_does_not_reach_a_handler_that_a_library_installed(squad, make_github_repo, caplog):
    make_github_repo({"app.py": ""})
    assert log_of(squad("poll", "--verbose"))
    assert [each for each in caplog.records if each.name.startswith("squad_fleet")] == []
    assert logging.getLogger("squad_fleet").propagate


def test_the_log_of_a_run_holds_no_credential_or_prompt(squad, run_issue, issue, roles):
    roles.rest()
    ran = run_issue("--verbose")
    log = "\n".join(log_of(ran))
    assert all(kind in log for kind in ("POST /repos/acme/shop/pulls", "git push", "sandbox "))
    assert squad.env["GITHUB_TOKEN"] not in ran.stderr
    assert squad.env["ANTHROPIC_API_KEY"] not in ran.stderr
    assert issue.body.splitlines()[0] not in log


def test_a_secret_in_a_logged_address_is_redacted(squad, squads):
    web = squads.add("web")
    token = web.env["GITHUB_TOKEN"]
    ran = web("discover", "--verbose", "--org", token)
    assert any(line.startswith("GET /orgs/") for line in log_of(ran)) and token not in ran.stderr


@pytest.fixture
def web_and_private_peer(squads):
    return squads.add("web"), squads.add("merger", private=True)


@pytest.mark.parametrize("status", [None, 403, 404, 422, 502])
def test_a_jobs_log_names_no_private_peer(web_and_private_peer, fake_github, either_api, status):
    web, _ = web_and_private_peer
    log = log_of(web("delegate", "merger", "Add it", "--public", env=ON_ACTIONS))
    if status:  # GitHub's own words may name the repository without its owner
        for pattern in ("graphql", "merger"):
            fake_github.when(pattern, times=None).fail(status, "Cannot serve merger")
    log += log_of(web("poll", env=ON_ACTIONS))
    log += log_of(web("delegate", "merger", "Add more", "--public", env=ON_ACTIONS))

    assert "GET /repos/acme/web: 200" in log and any("GET [hidden]" in line for line in log)
    assert [line for line in log if "merger" in line] == []


def test_a_jobs_log_gives_an_ignored_error_by_its_kind_alone(web_and_private_peer, fake_github):
    web, _ = web_and_private_peer
    fake_github.when("merger/labels", times=None).fail(403, "Cannot serve merger")
    log = log_of(web("delegate", "merger", "Add it", "--public", env=ON_ACTIONS))
    assert [line for line in log if "merger" in line] == []
    assert any(line.startswith("Ignored 'Forbidden': ") for line in log)


def test_a_log_on_a_laptop_names_every_repository(web_and_private_peer):
    web, _ = web_and_private_peer
    ran = web("delegate", "merger", "Add it", "--public", "--verbose")
    assert "POST /repos/acme/merger/issues: 201" in log_of(ran)
