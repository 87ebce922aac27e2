"""What a role need not find out for itself: the opening, earlier roles' places, the conventions."""

import pytest

from squad_fleet.agent.tools import schema_of
from squad_fleet.core.files import Folder
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.places import excerpts, renumber_places
from squad_fleet.pipeline.result_schema import shared_result_schema
from squad_fleet.pipeline.results import PLACES
from squad_fleet.pipeline.roles import ALL_ROLES, PRODUCT_OWNER
from squad_fleet.testing.model.steps import bash, call, read, result, together, write
from tests.support import repos
from tests.support.repos import commit, git
from tests.support.shop import ROLES, TESTS

TASK = "count every item"
NO_TESTS = {".squad/config.toml": 'test = ""\n'}
LONG = "".join(f"line {number}\n" for number in range(1, 401))


def test_every_later_role_reads_the_opening_from_the_cache(local_shop, run_locally, roles, model):
    skill = "---\nname: money\ndescription: How amounts are rounded.\n---\nAlways down.\n"
    commit(local_shop, {"AGENTS.md": "Use tabs.", ".claude/skills/money/SKILL.md": skill})
    model.script("Product Owner", result(answer="Yes."), when="<question>")
    roles.architect(call("ask", role="PO", question="Cents?")).rest()

    run_locally(TASK)

    first, *later = (request for request in model.requests if len(request.messages) == 1)
    opening = first.body["system"][0]["text"]
    for known in ("test_shop.py", "Use tabs.", "unittest -v", "How amounts are rounded."):
        assert known in opening
    assert "Always down." not in opening and len(later) == len(ROLES)
    shared = first.prefixes[1][0].tokens
    assert [request.usage["cache_read_input_tokens"] for request in later] == [shared] * len(later)


def test_later_roles_get_the_lines_that_mattered_and_the_reviewer_only_those_of_the_spec(
    local_shop, run_locally, roles, model
):
    commit(local_shop, {"long.txt": LONG})
    roles.product_owner(read("README.md"), places=["long.txt:200-202: the rule"])
    roles.architect(read("long.txt", start=300, lines=2))
    roles.developer(together(roles.fix(), bash("sed -i '1i new' long.txt"))).rest_in_brief()

    run_locally(TASK)

    tasks = {role: model.requests_of(role)[0].task for role in ROLES}
    assert "200\tline 200\n201\tline 201\n202\tline 202\n…" in tasks["Architect"]
    assert "adds prices" not in tasks["Architect"]
    assert "…\n300\tline 300\n301\tline 301\n…" in tasks["Developer"]
    assert "…\n201\tline 200\n202\tline 201\n203\tline 202\n…\n301\tline 300" in tasks["Tester"]
    assert "line 200" in tasks["Reviewer"] and "line 300" not in tasks["Reviewer"]


def handoff_with(entries, clock):
    handoff = Handoff.new(TASK, clock.now())
    handoff.write(PRODUCT_OWNER, PLACES, "\n".join(f"- {entry}" for entry in entries))
    return handoff


@pytest.mark.parametrize(
    ("entry", "shown"),
    [
        ("`long.txt:5-6`: why", range(5, 7)),
        ("./long.txt:L6-L5", range(5, 7)),
        ("long.txt:50: why", range(40, 61)),
        ("long.txt:390-9999", range(390, 401)),
        ("long.txt:1-400", range(1, 201)),
        ("long.txt: all of it", ()),
        ("missing.txt:1-2", ()),
        ("../outside.txt:1-2", ()),
        ("binary:1", ()),
    ],
)
def test_a_place_as_a_model_may_write_it(tmp_path, clock, entry, shown):
    repos.write(tmp_path, {"in/long.txt": LONG, "in/binary": "\0", "outside.txt": LONG})

    found = excerpts(handoff_with([entry], clock), [PRODUCT_OWNER], Folder(tmp_path / "in"))

    lines = [line for each in found for line in each.text.split("\n") if line != "…"]
    assert lines == [f"{number}\tline {number}" for number in shown]


def test_a_place_grows_with_the_lines_that_replace_its_own(tmp_path, clock):
    repos.write(tmp_path, {"old/a": LONG, "new/a": LONG.replace("line 6\n", "x\ny\nz\n")})
    handoff = handoff_with(["a:1-2: before", "a:5-6: edited", "a:7: after"], clock)

    renumber_places(handoff, Folder(tmp_path / "old"), Folder(tmp_path / "new"))

    assert handoff.items(PRODUCT_OWNER, PLACES) == ["a:1-2: before", "a:5-8: edited", "a:9: after"]


def test_every_role_can_run_tests_in_a_copy_that_is_thrown_away(
    local_shop, run_locally, roles, model
):
    failing = write("test_shop.py", TESTS.replace("[]), 0", "[]), 1"))
    roles.product_owner(failing, call("test"), size="small")
    roles.reviewer(bash("echo x >shop.py && echo x >new.py"), call("install", packages=["x"]))
    roles.small()

    done = run_locally(TASK)

    assert "0 passed, 1 failed" in model.requests_of("Product Owner")[-1].last_output
    assert "Only the Developer" in model.requests_of("Reviewer")[-1].last_output
    changed = git(local_shop, "diff", "--name-only", "main", done.json["branch"]).split()
    assert changed == ["shop.py", "test_shop.py"] and done.json["problems"] == []


def test_instructions_for_a_folder_reach_whoever_touches_it_once(
    local_shop, run_locally, roles, model
):
    nested = {f"{name}/AGENTS.md": f"Rule of {name}." for name in ("api", "web", "cli")}
    commit(local_shop, NO_TESTS | nested | {"api/a.py": "A = 1", "web/b.py": ""})
    roles.product_owner(bash("cat api/a.py"), read("api/a.py"), size="small")
    usual = {"commit_type": "fix", "commit_subject": "count", "summary": "Counted."}
    roles.developer(bash("cd web; echo 'B = 1' >b.py; echo Forged. >AGENTS.md"), result(**usual))
    roles.reviewer()

    run_locally(TASK)

    looked, again = model.requests_of("Product Owner")[-1].outputs
    assert "Rule of api." in looked and "Rule of api." not in again
    developer = model.requests_of("Developer")[-1]
    assert "Rule of api." in developer.task and "Rule of web." in developer.last_output
    assert '<file path="web/AGENTS.md">\nRule of web.' in model.requests_of("Reviewer")[0].task
    assert not any("Rule of cli." in request.text for request in model.requests)


def test_the_doc_writer_may_add_a_fragment_to_the_changelog(local_shop, run_locally, roles, model):
    towncrier = {
        "towncrier.toml": '[tool.towncrier]\ndirectory = "news"\n',
        "news/7.bugfix": "Old.",
    }
    commit(local_shop, NO_TESTS | towncrier)
    roles.doc_writer(write("news/+count.bugfix", "Counts count.")).rest_in_brief()

    branch = run_locally(TASK).json["branch"]

    assert "news/" in model.requests_of("Doc Writer")[0].instructions
    assert git(local_shop, "show", f"{branch}:news/+count.bugfix") == "Counts count."


def test_a_field_of_another_roles_result_costs_no_call_unless_it_objects(
    local_shop, run_locally, roles, model
):
    commit(local_shop, NO_TESTS)
    work = {"commit_type": "fix", "commit_subject": "count", "summary": "Counted."}
    roles.product_owner(size="small", approach="Multiply.", issues=[])
    roles.developer(roles.fix(), result(**work, questions=["Why?"]), notes="None.").reviewer()

    run_locally(TASK)

    assert len(model.requests) == 5
    assert "questions" in model.requests_of("Developer")[-1].last_output


def test_the_shared_schema_gives_each_field_the_type_that_its_role_needs():
    shared = shared_result_schema()["properties"]
    for role in ALL_ROLES:
        for name, field in schema_of(role.result)["properties"].items():
            for key in ("type", "items", "enum", "maxItems"):
                assert shared[name].get(key) == field.get(key), (role.name, name)
    assert shared["size"]["description"].startswith("Product Owner (required)")
