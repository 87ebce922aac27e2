"""Two projects that others wrote, each with a bug put in. Only the model is scripted."""

import shutil
import subprocess
import tarfile
from typing import NamedTuple

import pytest

from squad_fleet.testing.model import steps
from tests.contract.toolchains import with_toolchains
from tests.support.cli import clean_environment
from tests.support.repos import make_repo

pytestmark = pytest.mark.contract


class Bug(NamedTuple):
    """How to get a project, break it, and mend it rightly or wrongly."""

    fetch: str
    install: str
    config: str
    source: str
    right: str
    buggy: str
    wrong: str
    """Mends the reported case and breaks another."""
    broken_by_wrong: str
    test_file: str
    test: str
    claim: str
    failing_input: str
    passing_input: str


BUGS = {
    "inflection": Bug(
        fetch="python -m pip download --no-deps --no-binary inflection inflection==0.5.1",
        install="python -m venv .venv && .venv/bin/pip install -e . pytest",
        config="",
        source="inflection/__init__.py",
        right="if number % 100 in (11, 12, 13):",
        buggy="if number % 100 in (11, 12, 13) and number < 2000:",
        wrong="if number % 100 in (11, 12, 13) and number > 2000:",
        broken_by_wrong="test_inflection.py::test_ordinal[",
        test_file="test_years.py",
        test="import inflection\ndef test_years():\n    assert inflection.ordinal(%s) == 'th'\n",
        claim="test_years.py::test_years",
        failing_input="2011",
        passing_input="2015",
    ),
    "minimist": Bug(
        fetch="npm pack minimist@1.2.8",
        install="npm install --ignore-scripts --no-package-lock --no-audit --no-fund",
        # Its `npm test` ends with an audit, which needs the network. Its lint is slow.
        config='test = "npm run tests-only"\nchecks = []\n',
        source="index.js",
        right="(/^0x[0-9a-f]+$/i)",
        buggy="(/^0x[0-9a-f]+$/)",
        wrong="(/^0x[0-9A-F]+$/)",
        broken_by_wrong="`test/num.js::nums`",
        test_file="test/hex.js",
        test="""require('tape')('hex in capitals', function (t) {
    t.equal(require('../')(['--n', '%s']).n, 255);
    t.end();
});
""",
        claim="test/hex.js::hex in capitals",
        failing_input="0xFF",
        passing_input="0xff",
    ),
}


@pytest.fixture(scope="module", params=BUGS)
def checkout(request, tmp_path_factory):
    """The project as its maintainer has it: committed, with its dependencies installed."""
    bug, folder = BUGS[request.param], tmp_path_factory.mktemp(request.param)
    env = with_toolchains(clean_environment(tmp_path_factory.mktemp("home")))
    subprocess.run(bug.fetch, shell=True, cwd=folder, env=env, check=True)
    with tarfile.open(next(folder.glob("*gz"))) as archive:
        archive.extractall(folder / "unpacked", filter="data")
    (root,) = (folder / "unpacked").iterdir()
    source = (root / bug.source).read_text()
    assert source.count(bug.right) == 1
    ignored = ".venv\nnode_modules\n*.egg-info\n__pycache__\ncoverage\n.nyc_output\n"
    files = {".gitignore": ignored, ".squad/config.toml": bug.config}
    make_repo(root, files | {bug.source: source.replace(bug.right, bug.buggy)})
    subprocess.run(bug.install, shell=True, cwd=root, env=env, check=True)
    return root, bug


@pytest.fixture
def bug(checkout):
    return checkout[1]


@pytest.fixture
def attempt(checkout, bug, squad, roles, request):
    """A function that runs the pipeline, with a fix and the input for the Tester's test."""

    def run(fix, value, retries=0):
        root = checkout[0]
        shutil.rmtree(root / ".contextkit", ignore_errors=True)
        roles.developer(steps.edit(bug.source, bug.buggy, fix))
        roles.tester(steps.write(bug.test_file, bug.test % value), coverage=coverage)
        for _ in range(retries):
            roles.developer(steps.read(bug.source))
            roles.tester(steps.read(bug.test_file), coverage=coverage)
        roles.doc_writer(steps.read(bug.source))
        roles.rest()
        task = f"Mend the bug for {request.node.name}"
        return squad("run", task, "--json", cwd=root, env=with_toolchains(squad.env))

    coverage = [{"criterion": 1, "tests": [bug.claim]}]
    return run


def reviewer_prompt(model):
    return model.requests_of("Reviewer")[-1].task


def test_a_true_fix_is_proven(attempt, bug, model):
    done = attempt(bug.right, bug.failing_input)
    assert (done.status, done.json["problems"]) == (0, []), done.stderr
    assert f"- Fails without the change: Yes: `{bug.claim}`.\n" in reviewer_prompt(model)
    assert f"`{bug.claim}` passed, and fails without the change" in reviewer_prompt(model)


def test_a_wrong_fix_fails_though_its_own_test_passes_and_the_reviewer_approves(
    attempt, bug, model
):
    done = attempt(bug.wrong, bug.failing_input, retries=2)
    assert (done.status, done.json["outcome"]) == (4, "needs_work"), done.stderr
    assert done.json["problems"][0].startswith("Failed: ")
    assert bug.broken_by_wrong in done.json["problems"][0]
    assert bug.broken_by_wrong in model.requests_of("Developer")[-1].task


def test_a_test_that_proves_nothing_is_called_that(attempt, bug, model):
    done = attempt(bug.right, bug.passing_input)
    assert done.json["problems"] == [
        "No test was seen to fail without the change, so the tests do not prove it."
    ]
    assert f"`{bug.claim}` passed, but also passes without the change" in reviewer_prompt(model)
