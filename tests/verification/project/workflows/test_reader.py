import json
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent, indent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from squad_fleet.core.files import Folder
from squad_fleet.verification.project.workflows.model import CiContainer
from squad_fleet.verification.project.workflows.reader import read_ci
from tests.support.repos import write

FOLDER = ".github/workflows"
CI = f"{FOLDER}/ci.yml"
ROOT = Path("/work/shop")
JOBS = "jobs: {test: {runs-on: ubuntu-latest, steps: [run: make]}}"


@pytest.fixture
def read(tmp_path):
    def read(files):
        write(tmp_path, {k: dedent(v) if isinstance(v, str) else v for k, v in files.items()})
        return read_ci(Folder(tmp_path), ROOT)

    return read


def workflow(job, on="pull_request"):
    return f"on: {on}\njobs:\n  test:\n{indent(dedent(job), '    ')}"


def scripts(job):
    return [step.skipped or step.run.strip() for step in job.steps if not step.uses]


def reasons(ci):
    return {it.source.removeprefix(f"{FOLDER}/"): it.reason for it in ci.passed_over}


ORDINARY = """\
name: Tests
on: [push, pull_request]
env: &shared {COLOR: no, LEVEL: workflow, MODE: 0755}
defaults: {run: {working-directory: ./backend/}}
jobs:
  unit:
    name: Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    container: python:${{ matrix.python }}
    strategy:
      matrix:
        os: [windows-latest, ubuntu-22.04, ubuntu-latest, macos-14]
        python: [3.10, '3.12']
    env: {LEVEL: job}
    services:
      db:
        image: postgres:16
        env: *shared
        ports: ["6543:5432/tcp", 80]
      off: {image: "${{ matrix.database }}"}
    steps:
      - uses: Actions/Setup-Python@v5
        id: python
        with: {Python-Version: "${{ matrix.python }}", token: "${{ github.token }}"}
      - if: runner.os == 'Windows'
        run: choco install make
      - name: Test
        if: matrix.os == 'ubuntu-latest' && steps.python.outputs.cache-hit != 'true'
        continue-on-error: ${{ matrix.python == '3.12' }}
        working-directory: ${{ github.workspace }}/api
        env: {PORT: "${{ job.services.db.ports[5432] }}", WAS: "${{ env.LEVEL }}", LEVEL: step}
        run: tox -e ${{ steps.python.outputs.python-version }}${{ vars.FLAGS }}
      - run: make lint
"""


def test_a_job_is_resolved_for_each_linux_row(read):
    ci = read({CI: ORDINARY})

    old, new = ci.jobs
    assert (old.workflow, old.title, old.key, old.name) == (CI, "Tests", "unit", "Python 3.10")
    assert old.source == f"{CI}, job unit (os ubuntu-latest, python 3.10)"
    assert (old.events, old.container) == ({"push", "pull_request"}, "python:3.10")
    shared = {"COLOR": "no", "LEVEL": "workflow", "MODE": "0755"}
    assert old.services == (CiContainer("db", "postgres:16", shared, ("6543:5432/tcp", "80")),)
    setup, test, lint = old.steps
    assert (setup.uses, setup.reference) == ("actions/setup-python", "v5")
    assert setup.inputs == {"python-version": "3.10"}
    assert (test.run, test.folder, test.optional) == ("tox -e 3.10", "api", False)
    assert test.env == shared | {"LEVEL": "step", "WAS": "job", "PORT": "6543"}
    assert test.source == f'{CI}, job unit, step "Test"'
    assert (lint.source, lint.folder) == (f"{CI}, job unit, step 4", "backend")
    assert new.steps[1].optional and not ci.passed_over


def test_a_file_saved_on_windows_reads_the_same(read):
    saved = ("\ufeff" + ORDINARY.replace("\n", "\r\n")).encode()
    assert read({CI: saved}) == read({CI: ORDINARY})


@pytest.mark.parametrize(
    ("matrix", "rows"),
    [
        ("{a: [1, 2], b: [x, y], exclude: [{a: 2, b: x}]}", ["a=1 b=x", "a=1 b=y", "a=2 b=y"]),
        ("{include: [{a: 1}, {a: 2}, {b: 3}]}", ["a=1", "a=2", "b=3"]),
        (
            "{a: [1, 2], include: [{c: old}, {a: 2, c: new}, {a: 3}, {a: 3, d: own}]}",
            ["a=1 c=old", "a=2 c=new", "a=3", "a=3 d=own"],
        ),
        ("{a: [1, 2], exclude: [a: 2], include: [{a: 2, b: back}]}", ["a=1", "a=2 b=back"]),
        (
            "{db: [{name: pg, v: 1}, {name: my, v: 2}], exclude: [db: {v: 2}]}",
            ["db.name=pg db.v=1"],
        ),
        ("""{a: "${{ fromJSON('[1, true]') }}"}""", ["a=1", "a=true"]),
        ("${{ fromJSON(needs.plan.outputs.matrix) }}", [""]),
        ("""{a: [1, 2], b: "${{ fromJSON(needs.plan.outputs.b) }}"}""", ["a=1", "a=2"]),
    ],
)
def test_a_matrix_expands_by_githubs_rules(read, matrix, rows):
    ci = read({CI: workflow(f"needs: plan\nsteps: [run: make]\nstrategy:\n  matrix: {matrix}")})
    assert [" ".join(map("=".join, job.row.items())) for job in ci.jobs] == rows


def test_a_row_that_is_not_known_runs_only_the_steps_that_do_not_depend_on_it(read):
    job = """
        needs: plan
        runs-on: ${{ matrix.os }}
        strategy: {matrix: {include: "${{ fromJSON(needs.plan.outputs.rows) }}"}}
        steps:
          - {if: matrix.os == 'windows', run: choco install make}
          - run: make ${{ matrix.task }}
          - {if: needs.plan.outputs.changed, run: make test}
          - {if: needs.plan.outputs.forbidden, run: "echo Refused\\nexit 1"}
    """
    assert scripts(read({CI: workflow(job)}).jobs[0]) == [
        "`matrix.os == 'windows'` cannot be resolved",
        "`matrix.task` cannot be resolved",
        "make test",
        "`needs.plan.outputs.forbidden` cannot be resolved",
    ]


def test_plain_values_pass_from_step_to_step_and_job_to_job(read):
    text = """
        on: push
        env: {LATE: early}
        jobs:
          plan:
            outputs: {tasks: "${{ steps.list.outputs.tasks }}"}
            steps:
              - id: list
                run: echo 'tasks=["unit"]' >> "$GITHUB_OUTPUT"
          test:
            needs: plan
            strategy: {matrix: {task: "${{ fromJSON(needs.plan.outputs.tasks) }}"}}
            steps:
              - run: |
                  echo "TASK=${{ matrix.task }}" >> $GITHUB_ENV
                  echo "LATE=$(date)" >> $GITHUB_ENV
                  if [ -f x ]; then
                    echo MAYBE=1 >> $GITHUB_ENV
                  fi
              - run: make ${{ env.TASK }}
              - run: make ${{ env.MAYBE }}
              - {if: "hashFiles('**/*.lock') != ''", run: locked}
              - {if: "hashFiles('*.lock', 'sub/**', '!sub/a.*')", run: missing}
    """
    job = read({CI: text, "sub/a.lock": ""}).jobs[1]
    assert scripts(job)[1:] == ["make unit", "`env.MAYBE` cannot be resolved", "locked"]
    assert job.steps[1].env == {"TASK": "unit"}


@pytest.mark.parametrize(("on", "optional"), [("pull_request", "cover"), ("push", None)])
def test_no_step_runs_that_needs_a_secret_or_an_outsiders_text(read, on, optional):
    job = """
        env: {KEY: "${{ secrets.KEY }}", TITLE: "${{ github.event.head_commit.message }}"}
        steps:
          - run: make test
          - {run: cover, env: {TOKEN: "${{ github.token }}"}}
          - {run: upload $TOKEN, env: {TOKEN: "${{ github.token }}"}}
          - run: upload ${{ secrets.KEY }}
          - run: upload "${KEY}"
          - run: upload ${{ env.KEY }}
          - {if: env.KEY != '', run: upload}
          - run: echo "$TITLE"
          - run: echo ${{ github.head_ref }}
    """
    [job] = read({CI: workflow(job, on)}).jobs
    assert scripts(job) == [
        "make test",
        optional or "it needs a secret",
        *["it needs a secret"] * 4,
        "`github.event.head_commit.message` cannot be resolved",
        "`github.head_ref` cannot be resolved",
    ]
    assert not any(step.env or (step.skipped and step.run) for step in job.steps)


def test_only_bash_and_sh_run(read):
    shells = ["bash -l {0}", "/bin/sh -e {0}", "pwsh", "python {0}"]
    steps = json.dumps([{"run": "go", "shell": shell} for shell in shells])
    [job] = read({CI: workflow(f"steps: {steps}")}).jobs
    assert scripts(job) == ["go", "go", "its shell is pwsh", "its shell is python"]


def test_folders_are_relative_to_wherever_the_repository_is_checked_out(read):
    job = """
        steps:
          - {uses: actions/checkout@v4, with: {path: app}}
          - {uses: actions/checkout@v4, with: {repository: acme/data, path: app/data}}
          - {run: "a ${{ github.workspace }}/app/x", working-directory: app}
          - {run: b, working-directory: ./app/web/../api}
          - {run: c, working-directory: app/data/sub}
          - {run: d, working-directory: app/../..}
          - {run: e, working-directory: apple}
          - run: f
    """
    [job] = read({CI: workflow(job)}).jobs
    assert scripts(job) == [f"a {ROOT}/x", "b", *["its folder is outside the repository"] * 4]
    assert [step.folder for step in job.steps[2:4]] == ["", "api"]


def test_local_composite_actions_are_inlined(read):
    job = """
        defaults: {run: {working-directory: web}}
        steps:
          - {uses: ./.github/actions/setup, id: setup, with: {Node: 22}, env: {FROM: caller}}
          - run: test ${{ steps.setup.outputs.chosen }}
          - uses: ./.github/actions/script
    """
    files = {
        ".github/actions/setup/action.yaml": """
            inputs: {node: {default: 20}, install: {default: true}}
            outputs: {chosen: {value: "${{ inputs.node }}"}}
            runs:
              using: composite
              steps:
                - {uses: actions/setup-node@v4, with: {node-version: "${{ inputs.node }}"}}
                - {if: inputs.install == 'true', uses: acme/shop/.github/actions/install@main}
        """,
        ".github/actions/install/action.yml": """
            runs: {using: composite, steps: [{shell: bash, run: "${{ github.action_path }}/go"}]}
        """,
        ".github/actions/script/action.yml": "runs: {using: node20, main: index.js}",
    }
    node, install, test, script = read({CI: workflow(job), **files}).jobs[0].steps

    assert (node.inputs, test.run, test.folder) == ({"node-version": "22"}, "test 22", "web")
    assert (install.run, install.folder) == (f"{ROOT}/.github/actions/install/go", "")
    assert install.source.endswith("actions/setup, action .github/actions/install, step 1")
    assert (install.env["FROM"], test.env) == ("caller", {})
    assert script.uses == "./.github/actions/script"


@pytest.mark.parametrize("uses", [f"./{FOLDER}/shared.yml", f"acme/shop/{FOLDER}/shared.yml@main"])
def test_local_reusable_workflows_are_followed(read, uses):
    caller = f"""
        strategy: {{matrix: {{os: [ubuntu-22.04, ubuntu-24.04, windows-2022], node: [20, 22]}}}}
        uses: {uses}
        with: {{runner: "${{{{ matrix.os }}}}", node: "${{{{ matrix.node }}}}"}}
    """
    shared = """
        on:
          workflow_call:
            inputs: {runner: {}, node: {}, task: {default: unit}, docs: {type: boolean}}
        jobs:
          run:
            runs-on: ${{ inputs.runner }}
            steps: [run: "${{ inputs.task }} ${{ inputs.node }} ${{ inputs.docs }}"]
          docs: {if: inputs.docs, steps: [run: docs]}
    """
    ci = read({CI: workflow(caller), f"{FOLDER}/shared.yml": shared})

    assert [scripts(job) for job in ci.jobs] == [["unit 20 false"], ["unit 22 false"]]
    assert (
        ci.jobs[0].source
        == f"{FOLDER}/shared.yml, job run (os ubuntu-22.04, node 20, called by test)"
    )
    assert ci.jobs[0].events == {"pull_request"} and not ci.passed_over


def test_jobs_that_a_pull_request_would_not_run_are_left_out(read):
    text = """
        on: [push, pull_request]
        jobs:
          ours: {if: github.repository == 'acme/shop', runs-on: [self-hosted, big], steps: [run: a]}
          once:
            if: github.event_name == 'push' || github.event.pull_request.head.repo.fork
            steps: [run: a]
          tagged: {if: "startsWith(github.ref, 'refs/tags/')", steps: [run: a]}
          bots: {if: "github.actor == 'renovate[bot]'", steps: [run: a]}
          deploy: {environment: {name: live}, steps: [run: a]}
          mac: {runs-on: {labels: [self-hosted, macOS]}, steps: [run: a]}
          remote: {uses: acme/shared/.github/workflows/ci.yml@v1}
    """
    setup = "on: workflow_dispatch\njobs: {copilot-setup-steps: {environment: c, steps: [run: s]}}"
    ci = read(
        {
            CI: text,
            f"{FOLDER}/copilot-setup-steps.yml": setup,
            f"{FOLDER}/release.yml": f"on: {{push: {{tags: [v*]}}, release: }}\n{JOBS}",
            f"{FOLDER}/triage.yaml": f"on: pull_request_target\n{JOBS}",
            f"{FOLDER}/squad.yml": f"on: issues\n{JOBS}",
            f"{FOLDER}/old/ci.yml": f"on: push\n{JOBS}",
        }
    )
    assert [job.key for job in ci.jobs] == ["ours", "once"] and scripts(ci.setup_steps) == ["s"]
    assert reasons(ci) == {
        "ci.yml, job deploy": "it deploys to an environment",
        "ci.yml, job mac": "it does not run on Linux",
        "ci.yml, job remote": f"it calls acme/shared/{CI}, which is in another repository",
        "release.yml": "it runs only on tags, release",
        "triage.yaml": "it runs only on pull_request_target",
    }


TEN = list(range(10))
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in TEN)


def composite(*uses):
    return json.dumps({"runs": {"using": "composite", "steps": [{"uses": it} for it in uses]}})


def with_matrix(matrix):
    return workflow(f"steps: [run: a]\nstrategy: {{matrix: {json.dumps(matrix)}}}")


UNUSABLE = {
    "line 2: not valid YAML": {CI: "on: push\n\tjobs: ["},
    "the key on appears twice": {CI: f"on: push\non: push\n{JOBS}"},
    "not UTF-8": {CI: "on: push".encode("utf-16")},
    "does not hold keys and values": {CI: "- a"},
    "it has no jobs": {CI: "on: push\njobs: []"},
    "it has no steps": {CI: "on: push\njobs: {a: b}"},
    "larger than 0.5 MB": {CI: "#" * 500_001},
    "aliases expanded": {CI: BOMB},
    "nested deeper than 50": {CI: "[" * 100},
    "more than 256 rows": {CI: with_matrix({f"k{n}": TEN for n in range(30)})},
    "has more than 256": {CI: with_matrix({"a": TEN, "b": TEN, "c": [1, 2, 3]})},
    "matrix has no rows": {CI: with_matrix({"a": []})},
    "a/action.yml is recursive": {
        CI: workflow("steps: [uses: ./a]"),
        "a/action.yml": composite("./b"),
        "b/action.yml": composite("./a/"),
    },
    "ci.yml is recursive": {CI: workflow(f"uses: ./{CI}", "[push, workflow_call]")},
    "which is missing": {CI: workflow(f"uses: ./{FOLDER}/gone.yml")},
    "nested deeper than 10": {
        CI: workflow("steps: [uses: ./0]"),
        **{f"{n}/action.yml": composite(f"./{n + 1}") for n in range(12)},
    },
    "it is too large": {
        CI: workflow("steps: [uses: ./0]"),
        **{f"{n}/action.yml": composite(*[f"./{n + 1}"] * 20) for n in range(8)},
    },
}


@pytest.mark.parametrize("reason", UNUSABLE)
def test_what_is_broken_huge_or_recursive_is_passed_over_and_the_rest_is_read(read, reason):
    ci = read({**UNUSABLE[reason], f"{FOLDER}/good.yml": f"on: push\n{JOBS}"})
    assert [job.workflow for job in ci.jobs] == [f"{FOLDER}/good.yml"]
    assert [reason in it.reason for it in ci.passed_over] == [True]


@dataclass
class SameEverywhere:
    """A repository in which every workflow and action has the same text."""

    text: str

    def read(self, path, limit):
        return self.text.encode()

    def paths(self, folder=""):
        return [CI]


WORDS = st.sampled_from(
    """name id if run uses with env shell working-directory needs outputs strategy matrix include
    exclude services container image ports defaults runs-on path ./a actions/checkout ${{ ${{'${{'}}
    ${{matrix}} ${{matrix.name}} ${{env.name}} ${{secrets.a}} ${{inputs.*}} ${{steps.*.outputs}}
    ${{hashFiles(matrix.name)}} ${{fromJSON(env.name)}} ./.github/workflows/b.yml""".split()
)
VALUES = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
TABLES = st.dictionaries(WORDS, VALUES, max_size=5)


@given(TABLES, TABLES, st.lists(TABLES, min_size=1, max_size=3), st.sampled_from(["run", "uses"]))
def test_no_workflow_gives_a_traceback_or_an_expression(top, job, steps, kind):
    steps = [{kind: step.get("name", "./a")} | step for step in steps]
    jobs = {"a": job | {"steps": steps}, "b": {"strategy": {"matrix": top}, "steps": steps}}
    action = {"runs": {"using": "composite", "steps": steps[1:]}, "inputs": job}
    text = json.dumps(top | action | {"on": "push", "jobs": jobs}, ensure_ascii=False)

    ci = read_ci(SameEverywhere(text), ROOT)

    assert "${{" not in repr(ci)
