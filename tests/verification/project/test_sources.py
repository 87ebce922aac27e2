"""Which commands are learned from a project's workflows. Nothing is run here."""

import json
import os
import subprocess
from textwrap import dedent, indent

import pytest

from squad_fleet.core.files import Folder
from squad_fleet.languages.project import Project
from squad_fleet.verification.project.ci import CiSuites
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
        return CommandSources(CheckSettings(**settings), project)

    return sources


def lines(suite):
    return [f"{command.kind}: {command.shown}" for command in suite.commands]


def first(sources):
    suites = [ways[0] for ways in sources.projects]
    return [line for suite in [*suites, *sources.checks_beside(suites)] for line in lines(suite)]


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


@pytest.mark.parametrize("settings", [{}, {"test": "./all"}])
def test_the_tests_get_the_files_and_variables_of_the_set_up_steps(learn, settings):
    job = {"env": {"A": "1"}, "steps": ["touch ready", "echo B=2 >> $GITHUB_ENV"]}
    files = dict.fromkeys(SETUP_STEPS, workflow(**{"copilot-setup-steps": job}))
    suite = learn(GO | files, **settings).projects[0][0]
    (test,) = suite.of("test")
    assert "build: touch ready" in lines(suite)
    assert test.env["A"] == "1" and "echo B=2" in test.surroundings


def test_the_configs_tests_are_next_tried_with_the_builds_and_variables_of_ci(learn):
    job = {"env": {"A": "1"}, "steps": ["./install\n./gen\n./run-tests"]}
    files = {CI: workflow(test=job), "install": "#!/bin/sh\n./fetch\n"}
    plain, built, *_ = learn(files, test="./all").projects[0]
    assert lines(plain) == ["setup: ./install", "test: ./all"]
    assert lines(built) == ["setup: ./install", "build: ./gen", "test: ./all"]
    assert built.of("test")[0].env == {"A": "1"}


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("Deploy to production", "./go-live", []),
        ("Deploy migrations", "./migrate", ["build: ./migrate"]),
        ("Lint", "./headers", ["check: ./headers"]),
        ("Type check", "./tool build", ["build: ./tool build"]),
        ("Run tests", "./probe", ["build: ./probe"]),
    ],
)
def test_a_steps_name_tells_what_an_unknown_program_does(learn, name, line, expected):
    ci = workflow(test={"steps": [{"name": name, "run": line}, "./run-tests"]})
    assert sorted(first(learn({CI: ci}))) == [*expected, "test: ./run-tests"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("touch marker\n./notify", []),
        ("./configure\nmake", ["build: ./configure", "build: make"]),
        ("createdb shop", ["build: createdb shop"]),
    ],
)
def test_a_step_runs_without_root_or_its_secret_only_if_it_plainly_serves(learn, line, expected):
    for step in (f"sudo ./prepare\n{line}", {"run": line, "env": {"KEY": "${{ secrets.KEY }}"}}):
        ci = workflow(test={"steps": [step, "./run-tests"]})
        assert first(learn({CI: ci})) == [*expected, "test: ./run-tests"]


def test_a_steps_name_finds_the_tests_if_nothing_else_does(learn):
    ci = workflow(test={"steps": [{"name": "Run the tests", "run": "./gen\n./probe"}]})
    assert first(learn({CI: ci})) == ["build: ./gen", "test: ./probe"]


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


@pytest.mark.parametrize(
    "line",
    [
        "command npm publish",
        "env -u CI timeout 5m npm publish",
        "retry 3 twine upload dist/*",
        "npx -y semantic-release@20",
        "ls dist | xargs -I % twine upload %",
        "export OUT=$(npm publish)",
        'eval "npm publish"',
        "source ship.sh",
        "bash -ec 'git -C site push'",
        "ship() { npm publish; }\nship",
        "node scripts/publish.js",
        "make release",
        "curl -X POST https://example.com/hook",
        "sudo npm publish",
        "echo A=1 >> $GITHUB_PATH\n./serve &\nnpm publish",
    ],
)
def test_nothing_of_a_step_that_publishes_runs_however_it_is_wrapped(learn, line):
    ci = workflow(test={"steps": [line, "./run-tests"]})
    sources = learn({CI: ci, "ship.sh": "npm publish\n"})
    assert [(c.text, c.prelude) for c in sources.projects[0][0].commands] == [("./run-tests", ())]
    assert [each.reason for each in sources.passed_over] == ["it publishes or deploys"]


@pytest.mark.parametrize(
    "line",
    [
        "timeout 60 sudo ./run-tests all",
        "retry sudo ./gen",
        "export OWNER=$(sudo whoami)",
        "echo $(sudo id) >> $GITHUB_ENV",
        "sh ci/outer.sh",
    ],
)
def test_a_line_that_needs_root_never_runs_and_costs_no_tests(learn, line):
    files = {"ci/outer.sh": "sh ci/inner.sh\n./run-tests all\n", "ci/inner.sh": "sudo ./gen\n"}
    sources = learn(files | {CI: workflow(test=f"{line}\n./run-tests")})
    assert [(c.text, c.prelude) for c in sources.projects[0][0].commands] == [("./run-tests", ())]
    assert [each.reason.endswith("needs root") for each in sources.passed_over] == [True]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("aws --version", []),
        ("helm template chart", ["build: helm template chart"]),
        ("npx prisma migrate deploy", ["build: npx prisma migrate deploy"]),
        ("npm run db:deploy", ["build: npm run db:deploy"]),
        ("./start db-latest", ["build: ./start db-latest"]),
        ("./manage deps", ["setup: ./manage deps"]),
        ("npm run lint:fix\nblack .\nruff check --fix .\nnpm run format", []),
        ("cd /tmp\n./fetch\ncd -", []),
        ("pushd a\ncd b\npopd\n./gen", ["build: ./gen"]),
        ("(./gen) | (./pack)", ["build: (./gen) | (./pack)"]),
        ("until curl localhost:9200; do sleep 1; done", []),
        ("echo 'a => b' | tee -a $GITHUB_OUTPUT", []),
    ],
)
def test_a_harmless_line_gets_its_kind(learn, line, expected):
    scripts = {"db:deploy": "prisma migrate deploy", "lint:fix": "eslint --fix ."}
    files = {
        "package.json": json.dumps({"scripts": scripts | {"format": "prettier --write ."}}),
        "manage": "#!/bin/sh\nship() { git push; }\n"
        'case "$1" in deps) go mod download;; test) go test;; up) npm publish;; esac\n',
        CI: workflow(test=f"{line}\n./run-tests"),
    }
    (suite,) = CiSuites(learn(files).project).tests[0]
    assert lines(suite) == [*expected, "test: ./run-tests"]


def test_the_state_of_a_shell_carries_over_as_in_ci(learn, tmp_path):
    steps = [
        {
            "run": 'export LOCAL=1\necho "LATER=$(echo $OWN)" | tee -a $GITHUB_ENV',
            "env": {"OWN": "a"},
        },
        {"run": "sh -c 'echo $PORT >port' &", "env": {"PORT": "80"}},
        "until test -s port; do sleep 0.01; done",
        {
            "run": 'cd "$PART"\nif true; then X=1; exit 0; fi\nY=$(pwd)\n../run-tests',
            "env": {"PART": "api"},
        },
    ]
    files = {"api/go.mod": "", CI: workflow(test={"steps": steps})}
    (test,) = CiSuites(learn(files).project).tests[0][0].of("test")
    script = f'{test.surroundings}\necho "$LATER,$LOCAL,$OWN,${{Y##*/}},$(cat ../port)"'
    env = {"PATH": os.defpath, "TMPDIR": str(tmp_path)}
    shown = subprocess.check_output(["bash", "-c", script], cwd=tmp_path / "project", env=env)
    assert shown.splitlines()[-1] == b"a,,,api,80"


OTHER_SERVER = {"services": {"mongo": {"image": "mongo"}}}


@pytest.mark.parametrize(
    "other",
    [
        {"autobahn": "go test ./conformance"},
        {"tests": {**OTHER_SERVER, "steps": ["go test ./store"]}},
        {"tests": {"steps": [{"uses": "actions/download-artifact@v4"}, "go test ./packed"]}},
        {"tests": "./run-tests of-the-installer"},
    ],
)
def test_the_plainest_job_that_lacks_nothing_comes_first(learn, other):
    sources = learn({CI: workflow(**other, build="go mod download\ngo test ./...")})
    assert sources.projects[0][0].source == f"{CI}, job build"


def test_a_job_that_is_not_used_has_its_reason(learn):
    jobs = {"store": {**OTHER_SERVER, "steps": ["./run-tests store"]}, "test": "./run-tests"}
    sources = learn({CI: workflow(**jobs)})
    assert [lines(suite) for suite in sources.projects[0]] == [["test: ./run-tests"]]
    assert [each.reason for each in sources.passed_over] == [
        "another job runs the usual tests",
        "its service `mongo` is no server that squad starts",
    ]


def test_a_row_for_a_server_that_we_lack_is_left_out(learn):
    matrix = {"strategy": {"matrix": {"db": ["mongo", "files"]}}}
    job = {**OTHER_SERVER, **matrix, "steps": ["./run-tests ${{ matrix.db }}"]}
    assert first(learn({CI: workflow(test=job)})) == ["test: ./run-tests files"]


def test_shards_that_a_variable_chooses_are_all_taken(learn):
    matrix = {"strategy": {"matrix": {"shard": [1, 2]}}}
    job = {**matrix, "env": {"TEST_SHARD": "${{ matrix.shard }}"}, "steps": ["./run-tests"]}
    tests = learn({CI: workflow(test=job)}).projects[0][0].of("test")
    assert [each.env["TEST_SHARD"] for each in tests] == ["1", "2"]


def test_tests_that_ci_repeats_for_coverage_run_once(learn):
    scripts = {"test": "jest", "cover": "jest --coverage", "c8": "c8 npm test", "api": "jest api"}
    ci = workflow(test="npm test\nnpm run cover\nnpm run api", more="npm run c8")
    project = learn({"package.json": json.dumps({"scripts": scripts}), CI: ci}).project
    assert lines(CiSuites(project).tests[0][0]) == ["test: npm test", "test: npm run api"]


def test_a_job_that_deploys_counts_only_for_a_project_that_no_other_tests(learn):
    jobs = {
        "test": "cd api && go test .\ncd ../tests/data && go test .",
        "deploy": "cd api && go test ./...\ncd ../web && go test .",
    }
    files = {f"{folder}/go.mod": "" for folder in ("api", "web", "tests/data")}
    tests = CiSuites(learn(files | {CI: workflow(**jobs)}).project).tests
    assert [lines(ways[0]) for ways in tests] == [
        ["test: cd api && go test ."],
        ["test: cd web && go test ."],
    ]


def test_a_check_whose_tool_needs_root_to_install_is_left_out(learn):
    jobs = {"test": "./run-tests", "lint": "sudo npm install -g jshint\njshint ."}
    sources = learn({CI: workflow(**jobs)})
    assert (first(sources), sources.check_suites) == (["test: ./run-tests"], [])


def test_nothing_that_an_unreviewed_test_script_names_is_installed(tmp_path):
    def project(name, script):
        write(tmp_path / name, {"package.json": json.dumps({"scripts": {"test": script}})})
        return Project(Folder(tmp_path / name), tmp_path / name, {})

    later = project("later", "npm audit && npx chosen-by-a-model")
    sources = CommandSources(CheckSettings(), project("trusted", "node --test"), unreviewed=later)
    named = [line for line in first(sources) if "chosen-by-a-model" in line]
    assert named == ["test: npx chosen-by-a-model"]


@pytest.mark.parametrize("step", ["", "npm run build"])
def test_the_build_that_stands_for_an_installs_own_is_marked(learn, step):
    scripts = {"prepare": "npm run build", "build": "tsc", "test": "node --test"}
    files = {"package.json": json.dumps({"scripts": scripts})}
    sources = learn(files | {CI: workflow(test=f"npm install\n{step}\nnpm test")})
    assert [each.repeats_setup for each in sources.projects[0][0].of("build")] == [True]
