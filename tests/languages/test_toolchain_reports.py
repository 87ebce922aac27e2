"""The files in recorded/toolchains/ are real output of the samples, a little shortened."""

from pathlib import Path

import pytest

from squad_fleet.verification.settings import CheckSettings
from squad_fleet.verification.verifier import Verifier
from tests.languages.test_reports import MARKER, junit, read, run
from tests.support.repos import make_repo
from tests.support.runner_samples import assert_read_rightly
from tests.support.toolchain_samples import TOOLCHAIN_SAMPLES

RECORDED = Path(__file__).parent / "recorded/toolchains"


def outcomes(found):
    return {case.id: case.outcome for case in found.cases}


@pytest.mark.parametrize("runner", TOOLCHAIN_SAMPLES)
def test_every_outcome_is_read_from_a_runners_real_output(runner):
    found, sample = read((RECORDED / f"{runner}.txt").read_text()), TOOLCHAIN_SAMPLES[runner]
    if runner == "automake":  # it keeps the reason in a log
        assert outcomes(found) == sample.outcomes
    else:
        assert_read_rightly(found, sample)


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        (
            "  TRY 1 FAIL [   0.004s] shop a::wavers\n  TRY 2 PASS [   0.004s] shop a::wavers\n"
            "        FAIL [   0.011s] (2/2) shop::math breaks\n",
            {"shop::a::wavers": "passed", "shop::math::breaks": "failed"},
        ),
        (
            "     Running `/project/target/debug/deps/shop-0123456789abcdef`\ntest adds ... ok\n",
            {"shop::adds": "passed"},
        ),
        (
            "t/a.t .. ok\nt/bb.t . ok\nt/c.t .. \nFailed 1/2 subtests\nFiles=3, Tests=4,  0 secs\n",
            {"t/a.t": "passed", "t/bb.t": "passed", "t/c.t": "failed"},
        ),
        ("1..2\nok 1\nnot ok 2\n", {"test 1": "passed", "test 2": "failed"}),
        (
            "[ERROR] Failed to execute goal a:maven-compiler-plugin:3:testCompile (b) on project c"
            + junit("earlier"),
            {"earlier": "passed", "the build": "unloaded"},
        ),
        ("Execution failed for task ':a:compileTestJava'.", {"the build": "unloaded"}),
        ("A.cs(1,2): error CS0103: No 'B' [/project/A.csproj]", {"the build": "unloaded"}),
    ],
)
def test_other_forms_of_output(printed, expected):
    assert outcomes(read(printed)) == expected


def test_a_tools_own_report_is_read_beside_that_of_a_hook(tmp_path):
    files = {name: junit(name).removeprefix(MARKER) for name in ("hooked", "java", "copy")}
    command = "sleep 0.05; mkdir surefire-reports; cp java surefire-reports/TEST-a.xml"
    found = run(tmp_path, f"{command}; cp hooked $SQUAD_REPORTS; cp copy copy.xml", files)
    assert sorted(found.by_id) == ["hooked", "java"]


def test_classes_that_set_up_compiled_never_reach_a_tree(open_workspace, tmp_path):
    repo = make_repo(tmp_path / "repo", {"pom.xml": "", ".gitignore": "target\nkept\n"})
    workspace = open_workspace(repo)
    setup = "mkdir target kept && touch target/OldTest.class kept/a"
    settings = CheckSettings(setup=setup, test="test -e kept/a && ! test -e target")
    verifier = Verifier(workspace, settings, workspace.checkout.head)
    verifier.prepare(blind=True)
    assert verifier.test(workspace.checkout.head).green
