"""Real test runners and package managers, in the sandbox."""

import subprocess

import pytest

from squad_fleet.verification.evidence import Claim
from squad_fleet.verification.project.suite import in_turn
from squad_fleet.verification.settings import CheckSettings
from squad_fleet.verification.verifier import Verifier
from tests.contract.toolchains import with_toolchains
from tests.support.repos import make_repo, write
from tests.support.runner_samples import SAMPLES, assert_read_rightly, package

pytestmark = pytest.mark.contract


@pytest.fixture
def open_project(squad, open_workspace):
    """A function that commits files, and opens their workspace with the real toolchains."""

    def with_files(files):
        env = with_toolchains(squad.env)
        return open_workspace(make_repo(squad.cwd, files), env=env)

    return with_files


def prepared(workspace):
    verifier = Verifier(workspace, CheckSettings(checks=[]), workspace.checkout.head)
    verifier.prepare()
    return verifier


def verify(workspace, verifier, files, test):
    tree = workspace.store.with_files(workspace.checkout.head, files)
    return verifier.verify(tree, [Claim(criterion="It adds", tests=[test])])


@pytest.mark.parametrize("runner", [name for name in SAMPLES if name not in ("pytest", "unittest")])
def test_every_outcome_is_read_from_a_real_run(open_project, runner):
    sample = SAMPLES[runner]
    opened = open_project(sample.files)
    verifier = Verifier(opened, CheckSettings(test=sample.command), opened.checkout.head)
    verifier.prepare(blind=True)
    assert_read_rightly(verifier.test(opened.checkout.head), sample)


GO = "package m\nfunc Add(a, b int) int { return a %s b }\n"
GO_TEST = 'package m\nimport "testing"\nfunc TestAdds(t *testing.T) { if %s != 3 { t.Fail() } }\n'
RUST = "pub fn add(a: i32, b: i32) -> i32 { a %s b }\n"
RUST_TEST = (
    "#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(super::%s, 3) }\n}\n"
)
NODE = "exports.add = (a, b) => a %s b;\n"
NODE_TEST = (
    'require("node:test")("adds", () => require("assert").equal(require("%s").add(1, 2), 3));'
)
FIXES = {
    "go": (
        {"go.mod": SAMPLES["go"].files["go.mod"], "m.go": GO % "*"},
        {"m.go": GO % "+", "m_test.go": GO_TEST % "Add(1, 2)"},
        {"n.go": "package m\nconst Three = 3\n", "m_test.go": GO_TEST % "Three"},
        "m_test.go::TestAdds",
    ),
    "rust": (
        {"Cargo.toml": SAMPLES["cargo"].files["Cargo.toml"], "src/lib.rs": RUST % "*"},
        {"src/lib.rs": RUST % "+" + RUST_TEST % "add(1, 2)"},
        {"src/lib.rs": "pub const THREE: i32 = 3;\n" + RUST_TEST % "THREE"},
        "tests::adds",
    ),
    "node": (
        {"package.json": package("node --test"), "m.js": NODE % "*"},
        {"m.js": NODE % "+", "m.test.js": NODE_TEST % "./m"},
        {"n.js": NODE % "+", "m.test.js": 'require("./n");' + NODE_TEST % "./n"},
        "m.test.js > adds",
    ),
}


@pytest.mark.parametrize("language", FIXES)
def test_a_real_failure_without_the_change_is_told_from_one_to_compile(open_project, language):
    base, fix, addition, test = FIXES[language]
    opened = open_project(base)
    verifier = prepared(opened)
    for files, without in [(fix, "fails"), (addition, "unloaded")]:
        evidence = verify(opened, verifier, files, test)
        assert evidence.problems == []
        assert evidence.criteria[0].tests[0].without == without


@pytest.mark.parametrize("manager", ["pip", "uv"])
def test_detected_set_up_installs_a_project_so_that_the_changed_code_is_tested(
    squad, open_project, manager
):
    pyproject = '[project]\nname = "calc"\nversion = "1"\ndescription = ""\n'
    pyproject += '[project.optional-dependencies]\ntest = ["pytest"]\n'
    pyproject += '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
    files = {"pyproject.toml": pyproject}
    files |= {"src/calc.py": "THREE = 2\n", "tests/test_old.py": "def test_old(): ...\n"}
    if manager == "uv":
        write(squad.cwd, files)
        subprocess.run(["uv", "lock"], cwd=squad.cwd, env=with_toolchains(squad.env), check=True)
    opened = open_project(files)
    verifier = prepared(opened)
    assert f"{manager} " in in_turn(verifier.suites, "setup")
    test = "import calc\ndef test_adds(): assert calc.THREE == 3\n"
    fix = {"src/calc.py": "THREE = 3\n", "tests/test_new.py": test}
    assert verify(opened, verifier, fix, "test_adds").problems == []
