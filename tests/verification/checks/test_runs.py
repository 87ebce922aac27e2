"""The checks and formatters of a project, really run. Small scripts stand in for the tools."""

import json

import pytest

from squad_fleet.verification.checks.result import checks_summary
from squad_fleet.verification.evidence import Evidence
from squad_fleet.verification.settings import CheckSettings
from squad_fleet.verification.verifier import Verifier
from tests.support.repos import commit, git, make_repo
from tests.verification.project.test_sources import CI, workflow

# It allows one space between words, reads no file with `((`, and skips generated ones.
BLACK = """\
#!/bin/sh
for file in $(ls "src"/*.py | grep -v generated); do
  if grep -q '((' $file; then echo "error: cannot format $file"; status=123
  elif ! grep -q '  ' $file; then :
  elif [ "$1" = --check ]; then echo "would reformat $file"; status=1
  else sed -i 's/  */ /g' $file; fi
done
exit ${status:-0}
"""
FLAKE8 = "#!/bin/sh\n! grep -nH unused src/*.py | sed 's/:/:1: F401 /2' | grep .\n"
TOOLS = {"bin/black": BLACK, "bin/flake8": FLAKE8}
BASE = {
    "src/a.py": "a = 1\n",
    "src/ugly.py": "u  =  1\n",
    "Makefile": "lint:\n\tbin/flake8 && bin/black --check src\n",
}
CLEAN = BASE | {"src/ugly.py": "u = 1\n"}


class Checked:
    def __init__(self, workspace, settings):
        self.store, self.base, self.ran = workspace.store, workspace.checkout.head, []
        note = self.ran.append
        self.verifier = Verifier(
            workspace, CheckSettings(**settings), self.base, before_command=note
        )
        self.baseline = self.verifier.prepare()
        self.ran.clear()

    def tree(self, files):
        return self.store.with_files(self.base, files)

    def formatted(self, files):
        result = self.verifier.formatted(self.tree(files), self.base)
        changes = self.store.changes(self.base, result, renames=False)
        return {c.path: self.store.blob(c.new.id).decode() for c in changes if c.new}

    def check(self, files):
        return self.verifier.check_change(self.tree(files), self.base)


@pytest.fixture
def project(tmp_path, open_workspace):
    def start(files, **settings):
        if not (repo := tmp_path / "repo").exists():
            make_repo(repo, TOOLS | files)
            for tool in (repo / "bin").iterdir():
                tool.chmod(0o755)
            git(repo, "add", "-A")
            commit(repo, {})
        return Checked(open_workspace(repo), settings)

    return start


def test_only_changed_files_that_were_formatted_before_are_formatted(project):
    checked = project(BASE | {"src/other.py": "o  =  1\n", "src/moved.py": "m  =  1\n" * 9})
    kept = {"src/ugly.py": "u  =  2\n", "src/generated.py": "g  =  1\n"}
    kept |= {"src/renamed.py": "m  =  1\n" * 10}
    change = kept | {"src/a.py": "a  =  2\n", "src/new.py": "unused  = 1\n", "src/moved.py": None}
    expected = kept | {"src/a.py": "a = 2\n", "src/new.py": "unused = 1\n"}
    assert checked.formatted(change) == expected
    checked.ran.clear()
    assert checked.formatted(change) == checked.formatted(change | expected) == expected
    assert checked.ran == []


def test_a_file_that_does_not_parse_leaves_the_tree_as_it_is(project):
    change = {"src/a.py": "a  =  ((\n", "src/new.py": "n  =  1\n"}
    assert project(BASE).formatted(change) == change


def test_a_file_that_never_parsed_does_not_stop_the_formatting(project):
    checked = project(BASE | {"src/template.py": "((\n"})
    assert checked.formatted({"src/a.py": "a  =  2\n"}) == {"src/a.py": "a = 2\n"}


@pytest.mark.parametrize("tool", ["exec no-such-program", ": >src/new.py; exit 2"])
def test_a_formatter_that_is_missing_or_crashes_changes_nothing(project, tool):
    change = {"src/new.py": "n  =  1\n"}
    assert project(BASE | {"bin/black": f"#!/bin/sh\n{tool}"}).formatted(change) == change


def test_a_formatter_behind_a_package_script_runs_in_its_folder_with_its_tools(project):
    install = "mkdir -p web/node_modules/.bin && cp bin/black web/node_modules/.bin/prettier"
    scripts = {"scripts": {"lint": "eslint . && prettier -c src"}}
    files = {
        "web/package.json": json.dumps(scripts),
        "web/src/a.py": "",
        ".gitignore": "node_modules",
    }
    checked = project(files, setup=install, checks=["npm --prefix web run lint"])
    assert checked.formatted({"web/src/a.py": "a  b\n"}) == {"web/src/a.py": "a b\n"}


def test_a_project_without_checks_runs_nothing(project):
    checked = project({"src/a.py": ""})
    assert checked.formatted({"src/a.py": "a  b"}) == {"src/a.py": "a  b"}
    evidence = checked.verifier.verify(checked.tree({"src/a.py": "a"}), [])
    assert (evidence.checks, checked.ran, checked.verifier.check_commands) == ([], [], [])
    assert "Checks" not in dict(evidence.rows())


def test_a_check_that_passes_runs_once_and_never_on_the_base(project):
    checked = project(CLEAN)
    for _ in range(2):
        assert [each.status for each in checked.check({"src/a.py": "a = 2\n"})] == ["passed"]
    assert [each.text for each in checked.ran] == checked.verifier.check_commands == ["make lint"]


def test_a_new_finding_blames_the_change_even_without_tests(project):
    checked = project(CLEAN)
    evidence = checked.verifier.verify(checked.tree({"src/a.py": "a\nunused\n"}), [])
    assert evidence.blames_the_change
    assert "The project's checks have new findings: `make lint`." in evidence.problems
    assert dict(evidence.rows())["Checks"] == "New findings: `make lint`."
    assert "src/a.py:2:1: F401 unused" in evidence.for_prompt()
    assert Evidence.model_validate_json(evidence.model_dump_json()) == evidence


def test_the_findings_of_every_step_come_at_once(project):
    (result,) = project(CLEAN).check({"src/a.py": "unused  = 1\n"})
    assert "F401 unused" in result.output and "would reformat src/a.py" in result.output


def test_on_a_red_base_only_what_is_new_counts_in_any_step(project):
    checked = project(BASE | {"src/a.py": "unused old\n"})
    evidence = checked.verifier.verify(checked.tree({"src/a.py": "\n\nunused old\n"}), [])
    assert ([each.status for each in evidence.checks], evidence.failing) == (["known"], False)
    (first,) = checked.check({"src/a.py": "unused new\nunused old\n"})
    assert (first.status, first.output) == ("new", "src/a.py:1:1: F401 unused new")
    (second,) = checked.check({"src/b.py": "b  =  1\n"})
    assert (second.status, second.output) == ("new", "would reformat src/b.py")


def test_each_way_in_which_a_check_can_end(project):
    checks = {
        "no-such-linter .": "not_run",
        'test -z "$(no-such-formatter -l .)"': "not_run",
        "echo 'Could not resolve host: a'; exit 1": "not_run",
        "false": "unclear",
        "test ! -e src/b.py": "new",
        "bin/flake8\necho done": "new",
        "bin/flake8 | cat": "new",
        'echo "error: $(ls src | wc -l) modules are too many"; exit 1': "new",
        "echo 'src/a.py:1:1: E1 ENOTFOUND: not found'; exit 1": "known",
    }
    results = project(BASE, checks=list(checks)).check({"src/b.py": "unused\n"})
    assert {each.command: each.status for each in results} == checks
    assert "no-such-linter: command not found`)." in checks_summary(results)
    assert all(each.output for each in results if each.status in ("new", "not_run"))


def test_a_change_that_removes_or_empties_a_check_is_noticed(project):
    checked = project(CLEAN)
    assert checked.check({"bin/flake8": None})[0].is_new
    evidence = checked.verifier.verify(checked.tree({"Makefile": "lint:\n\ttrue\n"}), [])
    assert "The change alters what these checks run: `make lint`." in evidence.problems


def test_a_failed_set_up_of_a_check_is_undone_and_stops_nothing(project):
    files = {
        "install.sh": "mkdir node_modules; touch node_modules/half; echo error: gone; exit 1",
        "run-tests.sh": "[ ! -e node_modules/half ]",
        ".gitignore": "node_modules",
        CI: workflow(lint="sh install.sh\nbin/flake8", test="sh run-tests.sh"),
    }
    checked = project(BASE | files)
    assert checked.baseline.run().green
    (result,) = checked.check({"src/a.py": "unused"})
    assert (result.status, result.output) == ("not_run", "`sh install.sh` failed: error: gone")


def test_a_stored_run_of_the_base_is_valid_whatever_the_checks_are(project):
    files = BASE | {
        CI: workflow(test="sh run-tests.sh", lint="./gen\nbin/flake8"),
        "run-tests.sh": "",
    }
    assert project(files).baseline == project(files, checks=[]).baseline


def test_a_new_warning_is_told_and_blames_nobody(project):
    checked = project({"src/a.py": "unused = 1\n"}, checks=["bin/flake8 || true"])

    (result,) = checked.check({"src/a.py": "\nunused = 1\nunused_too = 2\n"})

    assert (result.status, result.output) == ("passed", "src/a.py:3:1: F401 unused_too = 2")
