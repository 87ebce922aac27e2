import pytest
import yaml

from tests.setup.expressions import evaluate
from tests.support.automation import squad_files, trigger

FOLDER = ".github/workflows"
COMMIT = "0123456789abcdef0123456789abcdef01234567"
CI = f"""
on: pull_request
jobs:
  lint:
    steps: [{{uses: actions/setup-go@v5}}, run: ruff check]
  test:
    strategy: {{matrix: {{python: [pypy3.9, 3.10]}}}}
    steps:
      - uses: actions/setup-python@{COMMIT}
        with:
          python-version: ${{{{ matrix.python }}}}
          python-version-file: missing.txt
          cache: pip
          pip-install: -e .
          token: ${{{{ secrets.TOKEN }}}}
      - uses: stranger/setup-python@v1
      - run: |
          sudo apt-get update && sudo apt-get -y install -t sid libpq-dev g++=4:13 ./a.deb $MORE
          echo sudo apt-get install nothing
      - run: pytest
  test-web:
    defaults: {{run: {{working-directory: web}}}}
    steps:
      - {{uses: pnpm/action-setup@v4, with: {{version: 9, run_install: true}}}}
      - {{uses: actions/setup-node@v2, with: {{node-version-file: web/.nvmrc, cache: pnpm}}}}
      - run: npm test
"""
PROJECT = {
    f"{FOLDER}/ci.yml": CI,
    "web/.nvmrc": "22\n",
    "web/package.json": '{"scripts": {"test": "node --test"}}',
}


@pytest.fixture
def init(squad, make_project):
    def init(files):
        root = make_project(files)
        ran = squad("init", "--action", "acme/squad-fleet@v1")
        workflow = yaml.safe_load((root / FOLDER / "squad.yml").read_text())
        return ran.stdout, workflow["jobs"]["squad"]["steps"][1:-1]

    return init


def setup_steps(*steps):
    workflow = {"on": "workflow_dispatch", "jobs": {"copilot-setup-steps": {"steps": list(steps)}}}
    return {f"{FOLDER}/copilot-setup-steps.yml": yaml.safe_dump(workflow)}


def test_only_the_versions_and_packages_of_the_test_jobs_are_copied(init, squad):
    said, steps = init(PROJECT)

    assert {step["uses"]: step["with"] for step in steps if "uses" in step} == {
        f"actions/setup-python@{COMMIT}": {"python-version": "3.10"},
        "pnpm/action-setup@v4": {"version": "9"},
        "actions/setup-node@v4": {"node-version-file": "web/.nvmrc"},
    }
    [apt] = (step for step in steps if "run" in step)
    assert "echo libpq-dev g++ | xargs" in apt["run"] and "github-hosted" in apt["if"]
    assert all(step["continue-on-error"] for step in steps)
    assert f"from {FOLDER}/ci.yml, job test (python 3.10):\n- apt: libpq-dev g++\n" in said
    assert "Pin each to a full commit id" in said

    again = squad("init", "--action", "acme/squad-fleet@v1", "--json").json
    assert not again["written"] and "Copied" not in str(again["notes"])


@pytest.mark.parametrize(
    ("uses", "given", "copied"),
    [
        ("ruby/setup-ruby@v1", {"ruby-version": "3.3", "bundler-cache": True}, ["3.3"]),
        ("actions/setup-java@v1", {"java-version": "1.8"}, ["temurin", "8"]),
        ("actions/setup-go@v6", {"go-version": "^1.22", "cache": True}, ["false", "^1.22"]),
        ("actions/setup-node@v6", {"node-version": "${{ github.head_ref }}"}, ["false"]),
        ("actions/setup-node@v4", {"node-version": "$(id)"}, []),
        ("actions/setup-dotnet@v4", {"dotnet-version": "8.x\n9.x\n"}, ["8.x\n9.x"]),
    ],
)
def test_the_setup_steps_come_before_ci(init, uses, given, copied):
    _, [step] = init(PROJECT | setup_steps({"uses": uses, "with": given}))
    assert step["uses"].startswith(uses[:-1]) and list(step.get("with", {}).values()) == copied


def test_rustup_stands_in_for_the_rust_actions(init):
    odd = {"uses": "actions-rs/toolchain@v1", "with": {"toolchain": "stable; id"}}
    _, [step] = init(setup_steps({"uses": "dtolnay/rust-toolchain@1.80"}, odd))
    assert step["run"].splitlines()[-1] == "rustup default 1.80"


def test_only_a_job_that_runs_the_roles_installs_the_toolchain(init):
    _, [step] = init(setup_steps({"uses": "actions/setup-go@v5"}))

    def installs(name, label=None):
        github = {"event_name": name, "event": {"label": {"name": label}}}
        return evaluate(step["if"], {"github": github})

    assert installs("issues", "squad-ready") and installs("workflow_dispatch")
    assert not installs("issue_comment") and not installs("issues", "squad:web")


def test_any_job_installs_it_where_a_trigger_waits_for_an_event(init):
    files = squad_files(triggers=[trigger("notes", "event: release.published")])
    _, [step] = init(files | setup_steps({"uses": "actions/setup-go@v5"}))
    assert "if" not in step
