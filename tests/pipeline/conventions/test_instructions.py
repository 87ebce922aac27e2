import pytest

from squad_fleet.pipeline.conventions.instructions import RepositoryInstructions
from tests.pipeline.conventions.listed_files import ListedFiles
from tests.support.repos import commit, make_repo

RULE = ".claude/rules/python.md"
COPILOT = ".github/instructions/python.instructions.md"


def always(files):
    return RepositoryInstructions(ListedFiles(files)).always


def further(files, *paths, reviewing=False):
    return RepositoryInstructions(ListedFiles(files)).for_paths(paths, reviewing=reviewing)


def named(*paths):
    return {path: f"From {path}." for path in paths}


def test_the_files_for_every_task_come_in_a_fixed_order():
    shown = named(
        *("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md"),
        *(".contextkit/standards/a/b.md", ".claude/rules/a/b.md", "CONTRIBUTING.md"),
    )
    others = named("README.md", "src/AGENTS.md", "MY-AGENTS.md", "a/.contextkit/standards/b.md")
    assert list(always(others | shown).items()) == list(shown.items())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_is_read_however_it_was_saved(encoding):
    title = "# Caf\ufffd" if encoding == "cp1252" else "# Café"
    found = always({"Agents.md": "# Café\r\nUse tabs.\r\n".encode(encoding)})
    assert found == {"Agents.md": f"{title}\nUse tabs."}


def test_a_file_that_cannot_be_read_does_not_hide_the_others(open_workspace, squad):
    repo = make_repo(squad.cwd, {".contextkit/standards/style.md": "Use tabs."})
    (repo / "AGENTS.md").symlink_to("../outside.md")
    (repo / "CLAUDE.md").symlink_to(".contextkit/standards/style.md")
    head = commit(repo, {".claude/CLAUDE.md": "x" * 11_000_000})

    found = RepositoryInstructions(open_workspace(repo).store.files(head)).always

    assert list(found) == ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"]
    assert "outside the repository" in found["AGENTS.md"]
    assert found["CLAUDE.md"] == "Use tabs."
    assert "larger than" in found[".claude/CLAUDE.md"]


def test_links_to_folders_are_followed(open_workspace, squad):
    files = {"ai/rules/a.md": "Use tabs.", "ai/style.md": "Be brief.", "CLAUDE.md": "@in/style.md"}
    repo = make_repo(squad.cwd, files)
    (repo / ".claude").mkdir()
    (repo / ".claude/rules").symlink_to("../ai/rules")
    (repo / "in").symlink_to("ai")
    head = commit(repo, {})

    found = RepositoryInstructions(open_workspace(repo).store.files(head)).always

    assert found == {"in/style.md": "Be brief.", ".claude/rules/a.md": "Use tabs."}


def test_long_files_share_the_room_that_short_ones_leave():
    found = always({"AGENTS.md": "a" * 90_000, "CLAUDE.md": "b" * 50_000, RULE: "Use tabs."})
    assert found[RULE] == "Use tabs."
    assert all(19_000 < len(found[path]) < 20_100 for path in ("AGENTS.md", "CLAUDE.md"))


def test_hundreds_of_rules_stay_within_the_room():
    rules = {f".claude/rules/{number}.md": f"{number} " * 500 for number in range(400)}
    found = always({"AGENTS.md": "Use tabs.", **rules})
    assert found["AGENTS.md"] == "Use tabs."
    assert 35_000 < sum(map(len, found.values())) < 45_000


def test_imports_are_relative_to_the_importer_and_end_after_four_hops():
    chain = {f"docs/{hop}.md": f"Hop {hop}: @{hop + 1}.md, @../CLAUDE.md" for hop in range(1, 7)}
    found = always({"CLAUDE.md": "See @docs/1.md.", "2.md": "Not this one.", **chain})
    assert list(found) == ["CLAUDE.md", "docs/1.md", "docs/2.md", "docs/3.md", "docs/4.md"]


@pytest.mark.parametrize(
    "text", ["- @./a.md", "See (@a.md).", "**@a.md**", "# @a.md#style", "A ` alone.\n\n@a.md `b`"]
)
def test_what_is_an_import(text):
    assert always({"AGENTS.md": text, "a.md": "Use tabs."})["a.md"] == "Use tabs."


@pytest.mark.parametrize(
    "text",
    [
        *(
            "`@a.md`",
            "`see\n@a.md`",
            "`` ` @a.md ``",
            "```\n@a.md\n```",
            "- x\n  ~~~\n  @a.md\n  ~~~",
        ),
        *("<!-- @a.md -->", "Write to me@a.md", "Ask @docs or @nobody", "@logo.png is ours"),
        *("@../a.md", "@/a.md", "@~/a.md", "@docs/../../a.md"),
    ],
)
def test_what_is_no_import(text):
    others = {"a.md": "Use tabs.", "docs/b.md": "No.", "~/a.md": "No.", "logo.png": b"\x89PNG\0"}
    assert always({"AGENTS.md": text, **others}) == {"AGENTS.md": text}


def test_nested_files_come_outermost_first_with_their_imports():
    files = named("AGENTS.md", "a/AGENTS.md", "a/b/agents.md", "a/bc/AGENTS.md", "z/style.md")
    files |= {"a/b/CLAUDE.md": "See @../../z/style.md and @../../AGENTS.md", "z/CLAUDE.md": "Z"}
    assert list(further(files, "a/b/new/file.py", "./z")) == [
        *("a/AGENTS.md", "z/CLAUDE.md", "a/b/agents.md", "a/b/CLAUDE.md", "z/style.md")
    ]
    assert further(files, "README.md", ".", "", "../a/x", "/a/x") == {}


def test_a_file_that_only_imports_is_replaced_by_what_it_names():
    files = named("a/notes.md", "b/notes.md") | dict.fromkeys(
        ["a/CLAUDE.md", "b/CLAUDE.md"], "@notes.md\n"
    )
    assert list(further(files, "a/x", "b/x")) == ["a/notes.md", "b/notes.md"]


def test_a_copy_of_a_general_file_is_not_shown_again():
    assert further({"AGENTS.md": "Use tabs.", "a/AGENTS.md": "Use tabs."}, "a/x") == {}


def test_the_globs_of_a_nested_rule_start_at_its_folder():
    files = {f"web/{RULE}": "---\npaths: src/*.py\n---\nUse tabs."}
    assert further(files, "web/src/a.py") == {f"web/{RULE}": "Use tabs."}
    assert further(files, "src/a.py", "web/a.py") == {}


@pytest.mark.parametrize(("path", "key"), [(RULE, "paths"), (COPILOT, "applyTo")])
@pytest.mark.parametrize(
    "top",
    [
        '---\nKEY: "**/*.{py,pyi}"\n---',
        "---\nKEY: **/*.py\n---",
        "---\nKEY: {src,lib}/**/*.py # code\n---",
        "---\nKEY: docs/*, src/**\n---",
        "---\nKEY: '*.c', '**/*.py'\n---",
        "---\nKEY: [*.c, **/*.py]\n---",
        "---\nKEY:\n- '*.c'\n# and\n- **/*.py\n---",
        "---\nKEY:\n\t- src/**/*.py\n---",
        "---\nKEY: >-\n  *.c,\n  **/*.py\n---",
        "---\nKEY:**/*.py\n---",
        "---\nKEY: “**/*.py”\n---",
        "---\nKEY: src\\**\\*.py\n---",
        "---\ndescription: Style: 'ours\nKEY: src/\nother: [\n---",
        "\ufeff\r\n--- \r\n  KEY:\xa0src/**\r\n---\t\r",
        "<!-- A licence. -->\n---\nKEY: src/**\n---",
    ],
)
def test_front_matter_is_read_as_people_write_it(path, key, top):
    files = {path: f"{top.replace('KEY', key)}\nUse tabs.\n"}
    assert further(files, "src/a.py") == {path: "Use tabs."}
    assert further(files, "web/a.js") == always(files) == {}


@pytest.mark.parametrize(
    "text",
    [
        "---\npaths: src/**\nUse tabs.",
        "---\npaths:\n---\nUse tabs.",
        "---\nUse tabs.\n---\nBe brief.",
        "---\npaths: ['**/*']\n---\nUse tabs.",
    ],
)
def test_a_rule_that_names_no_paths_always_applies(text):
    assert "Use tabs." in always({RULE: text})[RULE]


@pytest.mark.parametrize(
    "value", ["[" * 9000, "{" * 9000, "&a [*a, *a]", "a: !!int x", "\x01", "? a"]
)
def test_nonsense_in_front_matter_matches_nothing(value):
    assert further({RULE: f"---\npaths: {value}\n---\nUse tabs."}, "src/a.py") == {}


def test_a_rule_applies_to_a_folder_that_it_names():
    files = {RULE: "---\npaths: src/api/**/*.py\n---\nUse tabs.", "src/api/a.py": ""}
    assert further(files, "src/api") == further(files, "src/api/new/") == {RULE: "Use tabs."}
    assert further(files, "src") == {}


@pytest.mark.parametrize(
    ("more", "general", "for_author", "for_reviewer"),
    [
        ("", True, False, False),
        ("excludeAgent: code-review", False, True, False),
        ('excludeAgent: ["coding-agent"]', False, False, True),
        ("exclude-agent: Cloud-Agent", False, False, True),
        ("excludeAgent: code-review, cloud-agent", False, False, False),
    ],
)
def test_an_agent_can_be_excluded(more, general, for_author, for_reviewer):
    files = {COPILOT: f"---\napplyTo: '**'\n{more}\n---\nUse tabs."}
    assert bool(always(files)) == general
    assert bool(further(files, "a.py")) == bool(further(files)) == for_author
    assert bool(further(files, "a.py", reviewing=True)) == for_reviewer


def test_a_copilot_file_without_apply_to_is_not_shown():
    assert always({COPILOT: "Use tabs."}) == further({COPILOT: "Use tabs."}, "a.py") == {}


def test_a_file_is_read_once_and_only_when_its_folder_is_touched():
    files = ListedFiles(named("AGENTS.md", "src/AGENTS.md", "node_modules/x/AGENTS.md"))
    instructions = RepositoryInstructions(files)
    for name in "abc":
        assert list(instructions.for_paths([f"src/{name}"], reviewing=False)) == ["src/AGENTS.md"]
    assert sorted(files.asked_for) == ["AGENTS.md", "src/AGENTS.md"]
    assert instructions.for_paths(["node_modules/x/a.js"], reviewing=False)


def test_of_too_many_further_files_the_nearest_are_kept():
    files = {f"{'a/' * depth}AGENTS.md": f"{depth} " * 2000 for depth in range(1, 80)}
    found = further(files, "a/" * 80 + "x.py")
    assert list(found)[-1] == "a/" * 79 + "AGENTS.md"
    assert sum(map(len, found.values())) < 22_000


def test_a_name_that_could_break_the_prompt_is_passed_over():
    assert always(named('.claude/rules/a">.md', ".claude/rules/\udcff.md")) == {}


@pytest.mark.parametrize("heading", ["## {}", "{}\n~~~~~~"])
def test_a_long_guide_for_contributors_keeps_what_bears_on_a_change(heading):
    parts = {"Code of conduct": "Be kind. " * 500, "Coding style": "Use tabs."}
    parts |= {"Reporting bugs": "Tell us. " * 500, "Tests": "Test it. " * 2000}
    text = "\n\n".join(f"{heading.format(title)}\n\n{body}" for title, body in parts.items())
    (shown,) = always({"docs/Contributing.rst": text}).values()
    assert "Use tabs." in shown and "Test it." in shown and len(shown) < 6200
    assert "Be kind." not in shown and "Tell us." not in shown


def test_the_guide_for_contributors_yields_room_to_the_files_for_agents():
    found = always({"AGENTS.md": "a" * 50_000, "CONTRIBUTING.md": "b" * 5000})
    assert len(found["AGENTS.md"]) > 38_000 and len(found["CONTRIBUTING.md"]) < 1700


def test_a_stray_nul_does_not_hide_a_file():
    assert always({"AGENTS.md": "Use tabs.\0\n \n"}) == {"AGENTS.md": "Use tabs."}


def test_one_guide_for_contributors_is_shown_and_a_pointer_gives_way():
    files = {"CONTRIBUTING.md": "See the docs.", "docs/contributing.txt": "Use tabs. " * 50}
    assert list(always(files)) == ["docs/contributing.txt"]


def test_a_guide_for_contributors_that_is_imported_counts_as_written_for_agents():
    text = "Use tabs." * 1000
    assert always({"AGENTS.md": "@CONTRIBUTING.md", "CONTRIBUTING.md": text}) == {
        "CONTRIBUTING.md": text
    }
