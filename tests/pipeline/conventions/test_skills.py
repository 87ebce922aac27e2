import pytest

from squad_fleet.pipeline.conventions.skills import RepositorySkill, read_skills
from tests.pipeline.conventions.listed_files import ListedFiles
from tests.support.repos import commit, make_repo

PATH = ".claude/skills/migrate/SKILL.md"


def skill(name, description="Does it."):
    return f"---\nname: {name}\ndescription: {description}\n---\nThe steps.\n"


def test_skills_are_found_in_each_folder_and_a_name_counts_once():
    tops = [".agents", ".claude", ".github", ".squad"]
    files = {f"{top}/skills/{top[1:]}/SKILL.md": skill(top[1:]) for top in tops}
    files |= {".github/skills/copy/SKILL.md": skill("agents"), "docs/a/SKILL.md": skill("other")}
    assert read_skills(ListedFiles(files)) == [
        RepositorySkill(top[1:], "Does it.", f"{top}/skills/{top[1:]}/SKILL.md") for top in tops
    ]


@pytest.mark.parametrize(
    "text",
    [
        skill("migrate", "Use when: a table, or more, changes"),
        skill("migrate", ">\n  Use when: a table,\n  or more, changes"),
        skill("migrate", "Use when: a table,\n  or more, changes"),
        skill('"migrate"', "'Use when: a table, or more, changes'")
        .replace("\n", "\r\n")
        .encode("utf-16"),
        "# Migrating\n\nUse when: a table,\nor more, changes\n\nThe steps.",
    ],
)
def test_a_skill_is_read_as_people_write_it(text):
    expected = RepositorySkill("migrate", "Use when: a table, or more, changes", PATH)
    assert read_skills(ListedFiles({PATH: text})) == [expected]


@pytest.mark.parametrize(
    "text", ["", b"\0", skill("deploy", "Deploys.\ndisable-model-invocation: true")]
)
def test_an_empty_skill_or_one_for_people_only_is_not_offered(text):
    assert read_skills(ListedFiles({PATH: text})) == []


@pytest.mark.parametrize(
    ("link", "target"),
    [(".claude/skills", "../ai"), (".claude/skills/migrate", "../../ai/migrate")],
)
def test_a_linked_folder_is_followed(open_workspace, squad, link, target):
    repo = make_repo(squad.cwd, {"ai/migrate/SKILL.md": skill("migrate")})
    (repo / link).parent.mkdir(parents=True)
    (repo / link).symlink_to(target)
    head = commit(repo, {})
    found = read_skills(open_workspace(repo).store.files(head))
    assert found == [RepositorySkill("migrate", "Does it.", PATH)]


def test_the_list_is_bounded():
    files = {f".agents/skills/{n}/SKILL.md": skill(f"{n}-" * 99, "x" * 2000) for n in range(99)}
    found = read_skills(ListedFiles(files))
    assert len(found) == 50
    assert sum(len(it.name + it.description) for it in found) < 12_000
