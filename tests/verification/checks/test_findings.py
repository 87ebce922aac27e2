"""Which findings are new, in the layouts that real checks print."""

import pytest

from squad_fleet.core.files import Folder
from squad_fleet.languages.project import Project
from squad_fleet.verification.checks.findings import CheckOutput
from tests.support.repos import write

# The heading over a file's findings, and one finding with its file, line and name.
LAYOUTS = {
    "flake8": ("", "./{0}:{1}:1: F401 '{2}' imported but unused"),
    "tsc": ("", "{0}({1},7): error TS6133: '{2}' is declared but never read."),
    "ruff": (
        "",
        "F401 [*] `{2}` is unused\n --> {0}:{1}:8\n  |\n{1} | {2}\n  |\nhelp: Remove it\n",
    ),
    "eslint": ("{0}", "  {1}:7  error  '{2}' is never used  no-unused-vars"),
    "pyright": ("{0}", '  {0}:{1}:8 - error: "{2}" is not accessed'),
    "biome": ("", "{0}:{1}:3 lint/correctness/{2} ━━━━━\n\n  × It is unused.\n\n  > {1} │ x\n"),
    "maven": ("", "[ERROR] {0}:[{1},8] (imports) UnusedImports: {2}."),
}


@pytest.fixture
def read(tmp_path_factory):
    def output(text, files, folder=""):
        top = tmp_path_factory.mktemp("project")
        write(top, files)
        return CheckOutput.read(text, Project(Folder(top), top, {}, folder))

    return output


def printed(layout, file, *found):
    heading, finding = LAYOUTS[layout]
    return "\n".join([heading.format(file), *(finding.format(file, *each) for each in found)])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_finding_that_moved_is_not_new_and_one_beside_it_is(read, layout):
    before = read(printed(layout, "src/a.x", (1, "old")), {"src/a.x": "old\n"})
    files = {"src/a.x": "\n" * 10 + "old\nfresh\n"}
    assert read(printed(layout, "src/a.x", (11, "old")), files).new_since(before, {}) == []
    now = read(printed(layout, "src/a.x", (11, "old"), (12, "fresh")), files)
    (new,) = now.new_since(before, {})
    assert (new.file, new.line) == ("src/a.x", 12)
    assert "src/a.x" in new.text and "fresh" in new.text and "old" not in new.text


@pytest.mark.parametrize("file", ["app/[id]/page.tsx", "my notes/a b.js", "reading.py"])
@pytest.mark.parametrize("layout", ["eslint", "tsc", "flake8"])
def test_a_file_may_have_any_name(read, layout, file):
    (found,) = read(printed(layout, file, (1, "x")), {file: "x"}).findings
    assert (found.file, found.line) == (file, 1)


def test_of_two_that_read_the_same_the_one_on_a_new_line_is_new(read):
    before = read("a.py:1: E722 bare except", {"a.py": "except: old"})
    now = read("a.py:1: E722 bare except\na.py:2: E722 bare except", {"a.py": "new\nexcept: old"})
    assert [each.line for each in now.new_since(before, {})] == [1]


def test_a_finding_is_new_in_another_file_unless_that_is_a_new_name(read):
    before = read("a.py:1: E722 bare except", {"a.py": ""})
    now = read("b.py:1: E722 bare except", {"b.py": ""})
    assert len(now.new_since(before, {})) == 1
    assert now.new_since(before, {"b.py": "a.py"}) == []


def test_where_mypy_wraps_a_message_does_not_matter(read):
    files = {"a.py": ""}
    before = read(
        'a.py:9: error: Bad type (got "str",\nexpected "int")  [arg-type]\n    f()', files
    )
    moved = 'a.py:100: error: Bad type (got\n"str", expected "int") \n[arg-type]\n    f()'
    assert read(moved, files).new_since(before, {}) == []
    assert read(moved.replace("int", "bytes"), files).new_since(before, {})


@pytest.mark.parametrize(
    "layout",
    [
        "Would reformat: {0}",
        "[warn] {0}",
        "{0}",
        "--- {0}\t2026-01-01\n+++ {0}\t2026-01-02\n@@ -1 +1 @@\n-{1}\n+y",
        "diff --git a/{0} b/{0}\nindex 1..2\n--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-{1}\n+y",
        "Diff in {0}:1:\n-{1}\n+y",
    ],
)
def test_a_formatter_has_one_finding_for_a_file_whatever_is_in_it(read, layout):
    files = {"a.rs": "", "b.rs": ""}
    before = read(layout.format("a.rs", "x"), files)
    now = read(f"{layout.format('a.rs', 'edited')}\n{layout.format('b.rs', 'x')}", files)
    assert [each.file for each in now.new_since(before, {})] == ["b.rs"]


@pytest.mark.parametrize("line", ["Checking a.py", "a.py 12ms", "$ lint a.py", "a.py ... ok"])
def test_progress_is_no_finding(read, line):
    assert read(line, {"a.py": ""}).findings == []


def test_a_file_is_named_from_the_folder_of_the_check(read):
    (found,) = read("a.py:1: E1 bad", {"a.py": "", "web/a.py": ""}, folder="web").findings
    assert found.file == "web/a.py"
