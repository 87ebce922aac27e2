"""Which commands are learned from a project's workflows. Nothing is run here."""

import json
from textwrap import dedent, indent

import pytest

from squad_fleet.core.files import Folder
from squad_fleet.languages.project import Project
from squad_fleet.verification.project.sources import CommandSources
from squad_fleet.verification.settings import CheckSettings
from tests.support.repos import write

CI = ".github/workflows/ci.yml"


def workflow(**jobs):
    """Write a workflow. A job is a script, or a table whose `steps` are scripts or tables."""

    def job(body):
        body = body if isinstance(body, dict) else {"steps": [body]}
        steps = [{"run": dedent(s)} if isinstance(s, str) else s for s in body["steps"]]
        return {"runs-on": "ubuntu-latest", **body, "steps": steps}

    bodies = json.dumps({name: job(body) for name, body in jobs.items()}, indent=1)
    return f"on: [push, pull_request]\njobs:\n{indent(bodies, '  ')}\n"


@pytest.fixture
def learn(tmp_path):
    def sources(files, **settings):
        write(tmp_path / "project", files)
        project = Project(Folder(tmp_path / "project"), tmp_path / "project", {})
        return CommandSources(CheckSettings(**settings), project, with_checks=True)

    return sources


def lines(suite):
    return [f"{command.kind}: {command.shown}" for command in suite.commands]


def first(sources):
    return [line for ways in sources.projects for line in lines(ways[0])]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("./configure && make && ./run-tests", ["build: ./configure", "build: make"]),
        ("cp test.env .env\necho done\nls -la\n./run-tests", ["build: cp test.env .env"]),
        ("echo A=1 > .env\n./run-tests", ["build: echo A=1 > .env"]),
        ("[ -f x ] && ./gen || true\n./run-tests", ["build: [ -f x ] && ./gen || true"]),
        (
            "mkdir b && cd b && ../gen\ncd ..\n./run-tests",
            ["build: mkdir b", "build: cd b && ../gen"],
        ),
        ("(cd a && ./gen)\n./run-tests", ["build: cd a && ./gen"]),
        ("pushd a\n./gen\npopd\n./run-tests", ["build: cd a && ./gen"]),
        ('cd "$GITHUB_WORKSPACE/a"\n./gen\ncd -\n./run-tests', ["build: cd a && ./gen"]),
        ("sudo apt-get install x\ndocker build .\n./run-tests\n./report", []),
        ("# a comment\n./gen --version\n./run-tests", []),
    ],
)
def test_a_script_is_split_into_what_the_tests_need(learn, script, expected):
    assert first(learn({CI: workflow(test=script)})) == [*expected, "test: ./run-tests"]


@pytest.mark.parametrize(
    "script",
    [
        "./run-tests && git push",
        "./run-tests\nsh ship.sh",
        "./run-tests\nxvfb-run -a gh release create v1",
        "./run-tests ${{ secrets.TOKEN }}",
        "./run-tests ${{ github.event.pull_request.title }}",
        "cd /opt && ./run-tests",
        "cd $SOMEWHERE && ./run-tests",
        "sudo ./run-tests",
        "./run-tests 'unclosed",
        "./run-tests " + "x" * 60_000,
    ],
    ids=lambda script: script[:40],
)
def test_a_step_that_must_not_or_cannot_run_is_passed_over_with_its_reason(learn, script):
    sources = learn({CI: workflow(test=script), "ship.sh": "tar c . | ssh host tar x\n"})
    assert sources.projects == []
    assert [each.source.startswith(CI) and bool(each.reason) for each in sources.passed_over] == [1]


def test_a_script_of_the_project_is_judged_by_what_it_runs(learn):
    files = {
        "ci/one.sh": "#!/bin/sh\n./ci/one.sh\ngo mod download\n",
        "ci/two": "#!/usr/bin/env bash\nshellcheck *.sh\n",
        "ci/three.sh": "bats_or_so\n./run-tests\n",
    }
    sources = learn(files | {CI: workflow(ci="ci/one.sh\n./ci/two\nbash -e ci/three.sh")})
    assert first(sources) == ["setup: ci/one.sh", "test: bash -e ci/three.sh", "check: ./ci/two"]


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ({"task": ["unit", "api"], "v": ["1.0", "2.0"]}, ["unit 2.0", "api 2.0"]),
        ({"task": ["unit"], "v": ["main", "3.9", "3.10"]}, ["unit 3.10"]),
    ],
)
def test_every_task_of_a_matrix_is_taken_on_one_version(learn, matrix, expected):
    step = "./run-tests ${{ matrix.task }} ${{ matrix.v }}"
    sources = learn({CI: workflow(test={"strategy": {"matrix": matrix}, "steps": [step]})})
    assert first(sources) == [f"test: ./run-tests {arguments}" for arguments in expected]


def test_every_shard_is_taken(learn):
    job = {
        "strategy": {"matrix": {"shard": [1, 2]}},
        "steps": ["./run-tests ${{ matrix.shard }}/2"],
    }
    assert first(learn({CI: workflow(test=job)})) == [
        "test: ./run-tests 1/2",
        "test: ./run-tests 2/2",
    ]


def test_jobs_with_other_tests_join_in_and_special_ones_do_not(learn):
    jobs = {"e2e": "./run-tests browser", "unit": "./run-tests a", "api": "./run-tests b"}
    assert first(learn({CI: workflow(**jobs)})) == ["test: ./run-tests a", "test: ./run-tests b"]


def test_checks_share_the_set_up_of_the_tests_or_else_get_their_own(learn):
    jobs = {
        "test": "go mod download\n./run-tests",
        "lint": "go mod download\nshellcheck a.sh",
        "spelling": "go install example.com/typos@v1\ntypos",
        "advice": {"steps": [{"run": "codespell", "continue-on-error": True}]},
    }
    sources = learn({CI: workflow(**jobs)})
    assert first(sources) == [
        "setup: go mod download",
        "test: ./run-tests",
        "check: shellcheck a.sh",
    ]
    assert [lines(suite)[-1] for suite in sources.check_suites] == ["check: typos"]


GO = {"go.mod": "", "go.sum": ""}
SETUP_STEPS = {
    ".github/workflows/copilot-setup-steps.yml": workflow(
        **{"copilot-setup-steps": "go install example.com/copilot@v1"}
    )
}


@pytest.mark.parametrize(
    ("files", "settings", "expected"),
    [
        ({}, {}, [("ci.yml", "ci.yml"), ("go.mod", "go.mod")]),
        (
            SETUP_STEPS,
            {},
            [("copilot-setup-steps.yml", "ci.yml"), ("ci.yml", "ci.yml"), ("go.mod", "go.mod")],
        ),
        (SETUP_STEPS, {"setup": "./deps"}, [("config.toml", "ci.yml"), ("config.toml", "go.mod")]),
        ({}, {"test": "./all"}, [("ci.yml", "config.toml"), ("go.mod", "config.toml")]),
        (SETUP_STEPS, {"test": "./all", "setup": "./deps"}, [("config.toml", "config.toml")]),
    ],
)
def test_the_sources_are_tried_in_their_order(learn, files, settings, expected):
    def file_of(command):
        return command.source.partition(",")[0].rpartition("/")[2]

    ci = workflow(test="go install example.com/tool@v1\ngo test -cover ./...")
    (ways,) = learn(GO | files | {CI: ci}, **settings).projects
    found = [(file_of(suite.of("setup")[0]), file_of(suite.of("test")[0])) for suite in ways]
    assert found == expected


def test_one_job_that_tests_two_folders_gives_two_projects(learn):
    steps = [
        {"run": "./gen\ngo test ./...", "working-directory": "api"},
        {"run": "./bundle\ngo test ./...", "working-directory": "worker"},
    ]
    files = {"api/go.mod": "", "worker/go.mod": "", CI: workflow(test={"steps": steps})}
    api, worker = (ways[0] for ways in learn(files).projects)
    assert api.run_for("test")[0].shown == "cd api && ./gen"
    assert {each.folder for each in worker.commands} == {worker.folder} == {"worker"}


def test_without_ci_the_projects_below_the_top_are_found(learn):
    names = ["backend", "backend/inner", "apps/web", "examples/one", "a/b/c", "tests/data"]
    sources = learn({f"{name}/go.mod": "" for name in names})
    assert [ways[0].folder for ways in sources.projects] == ["apps/web", "backend"]


def test_the_manifests_get_the_servers_and_variables_of_ci(learn):
    job = {"services": {"cache": {"image": "redis"}}, "env": {"A": "1"}, "steps": ["go test -v ."]}
    fallback = learn(GO | {CI: workflow(test=job)}).projects[0][-1]
    assert (fallback.source, fallback.services[0].kind) == ("go.mod", "redis")
    assert fallback.of("test")[0].env["A"] == "1"
