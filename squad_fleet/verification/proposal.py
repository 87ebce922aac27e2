"""Commands that a model proposes, and the runs of ours that they must pass."""

from pydantic import Field

from squad_fleet.core.escape import code
from squad_fleet.core.models import StrictModel
from squad_fleet.git.store import ObjectStore
from squad_fleet.languages.catalog import LANGUAGES
from squad_fleet.languages.project import Project
from squad_fleet.sandbox.services import ConfiguredServices
from squad_fleet.verification.change import is_test, is_test_file
from squad_fleet.verification.project.purpose import Statement
from squad_fleet.verification.report.model import VerifyReport
from squad_fleet.verification.verifier import Verifier

PROPOSER = "Build Engineer"
_REFUSED = {"publish": "publishes or deploys", "root": "needs root or a container"}
_NO_CODE = ")( no language reads this\n"


# The Build Engineer's result. Its name and its docstrings reach the model.
class ProposedCommands(StrictModel):  # noqa: D101
    setup: str = Field(default="", max_length=2000)
    """The shell command that installs the dependencies. Empty if there are none."""
    test: str = Field(max_length=2000)
    """The shell command that builds what is needed and runs the tests. Empty if you give up."""
    services: ConfiguredServices | None = None
    """The servers that the tests need. Leave it out to keep those that CI starts."""
    reason: str = Field(default="", max_length=1000)
    """What was wrong, in a sentence or two."""

    def as_settings(self) -> dict[str, object]:
        """Return the keys of the config."""
        keys: dict[str, object] = {"setup": self.setup, "test": self.test}
        if self.services is not None:
            keys["services"] = [each.model_dump(exclude_defaults=True) for each in self.services]
        return keys

    def objection(self, project: Project) -> str | None:
        """Say why the commands must not be run, or return None if they may."""
        for text in (self.setup, self.test):
            for call in Statement(text, {}, project).reached():
                if cause := _REFUSED.get(Statement(call.text, {}, project).purpose()):
                    return f"{code(call.text)} {cause}, so it is never run."
        return None


def lack_of_proof(
    proposed: ProposedCommands, report: VerifyReport, verifier: Verifier, store: ObjectStore
) -> str | None:
    """Say why our run of the commands does not prove them, or return None if it does."""
    if report.outcome != "passed":
        return f"{report.error or 'Tests fail.'}\n{report.output}"
    passed = [case for case in verifier.test(report.commit).cases if case.outcome == "passed"]
    if not report.tests.passed:
        return "The command names no test that passed, so it proves nothing."
    commands = f"{proposed.setup}\n{proposed.test}"
    if all(case.name and case.name[-1] in commands for case in passed):
        return "Only tests that the commands themselves name have passed. Run the whole suite."
    broken = store.with_files(report.commit, dict.fromkeys(_tests(store, report.commit), _NO_CODE))
    if verifier.test(broken).count("passed") >= report.tests.passed:
        return "As many tests pass with the project's test files destroyed, so they are not run."
    return None


def _tests(store: ObjectStore, commit: str) -> list[str]:
    """List the files with tests or, where no path tells, all source files."""
    paths = store.files(commit).paths()
    sources = [path for path in paths if any(language.takes(path) for language in LANGUAGES)]
    return sorted({*filter(is_test_file, paths), *filter(is_test, sources)}) or sources
