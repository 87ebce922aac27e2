from squad_fleet.core.files import Folder
from squad_fleet.team.layers import project_layer
from squad_fleet.team.team import starter_files
from squad_fleet.testing.model.steps import http_error
from tests.support.shop import ROLES

DECISION = "Totals are integer cents, never floats."


def test_a_merged_decision_reaches_the_next_related_issue_only(
    squad, shop, issue, roles, model, clock
):
    def prompts_for(title, body):
        opened = shop.open_issue(title, body)
        clock.sleep(60)
        opened.label("squad-ready")
        clock.sleep(60)
        roles.developer(http_error(400), when=title)  # no need to go further
        before = len(model.requests)
        squad("run", "--issue", opened.number)
        return {request.role: request.task for request in model.requests[before:]}

    shop.commit(starter_files(project_layer(Folder(squad.cwd))), "chore: add a team")
    roles.architect(lessons=[{"text": DECISION, "is_decision": True}], when=issue.title).architect()
    roles.product_owner(user_story="A visitor is served.", criteria=["It is so"], when="Greet")
    roles.product_owner().rest()
    assert squad("run", "--issue", issue.number).status == 0
    (pull,) = shop.pulls
    assert DECISION in shop.git.run("diff", "main", pull.head, "--", ".squad/learnings")
    assert f"| Commit | `{pull.head_sha[:12]}` |" in pull.body
    assert DECISION not in shop.git.run("log", "--patch", "main")

    pull.merge()
    related = prompts_for("Take a discount off the total", "Ten percent, for members.")
    unrelated = prompts_for("Greet visitors by name", "The first page should say hello.")

    assert all(DECISION in related[role] for role in ROLES[:3])
    assert unrelated.keys() >= set(ROLES[:3])
    assert not any(DECISION in prompt for prompt in unrelated.values())
