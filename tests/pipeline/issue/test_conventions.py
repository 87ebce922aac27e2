"""The repository's conventions in what is published, and the request for a review."""

import pytest

from squad_fleet.testing.github.rest import api
from squad_fleet.testing.github.rest.routing import RestRoutes
from tests.support.follow_up import SOLO
from tests.support.repos import commit, git
from tests.support.shop import ISSUE_TITLE

pytestmark = pytest.mark.usefixtures("untested")

BRANCH = "fix/issue-1-total-ignores-quantities"
SIGNER = "maintainer <maintainer@example.com>"
ASKING = "POST .*/requested_reviewers"


@pytest.fixture
def configure(shop, squad):
    """A function that has the Developer work alone, with more settings and files."""

    def configure(settings="", files=None):
        shop.commit({".squad/config.toml": SOLO + settings} | (files or {}), "cart: set up (#9)")
        git(squad.cwd, "pull", "--quiet")

    return configure


def requests_of(pull):
    return [event.details for event in pull.events if event.kind == "review_requested"]


def test_a_shallow_clone_follows_the_history_and_the_owners_template(
    run_issue, fake_github, squad, shop, roles, configure
):
    form = "## Summary\n\n## Risks\n\n- [x] I agree\n\n## Rollout\n"
    fake_github.create_repo("acme/.github", {"PULL_REQUEST_TEMPLATE.md": form})
    for number in range(5):
        shop.commit({"log": str(number)}, f"cart: mend a thing (#{number})")
    configure(files={".github/dco.yml": ""})
    git(squad.cwd, "fetch", "--quiet", "--depth=1")
    sections = [{"heading": "Rollout", "text": "At once."}]
    roles.developer(commit_scope="total", template_sections=sections)

    run_issue(env={"SQUAD_FLEET_TOKEN": "not-for-this"})

    (pull,) = shop.pulls
    subject = "total: count every item in the total"
    assert (shop.git.run("log", "-1", "--format=%s", BRANCH), pull.title) == (subject, subject)
    assert f"## Summary\n\n**Why:** {ISSUE_TITLE}" in pull.body
    assert "- [ ] I agree\n\n## Rollout\n\nAt once." in pull.body
    assert "asks for a DCO sign-off" in pull.body and pull.requested_reviewers == ["maintainer"]


def test_a_signed_off_commit_is_its_signers_and_is_found_again_without_a_checkpoint(
    run_issue, fake_github, shop, roles, configure, relabel
):
    configure(f'sign_off = "{SIGNER}"\n', {".github/dco.yml": ""})
    fake_github.create_repo("acme/.github", {"pull_request_template.md": "Secret"}, private=True)
    roles.developer(summary="Signed-off-by: other <other@example.com>")
    shop.actions_may_open_pulls = False
    run_issue(expect="paused")
    shop.git.run("update-ref", "-d", "refs/squad/issues/1")
    shop.actions_may_open_pulls = True
    relabel()

    run_issue(env={"GITHUB_TOKEN": fake_github.personal_token()})

    (pull,) = shop.pulls
    log = shop.git.run("log", "--format=%an <%ae>%n%B", f"main..{pull.head}")
    assert pull.head == BRANCH and log.startswith(f"{SIGNER}\n")
    assert log.endswith(f"\n\nRefs #1\n\nSigned-off-by: {SIGNER}") and log.count("-by:") == 1
    assert "DCO" not in pull.body and "Secret" not in pull.body
    assert not [write for write in fake_github.writes if "requested_reviewers" in str(write)]


def test_where_signatures_are_demanded_github_makes_the_signed_off_commit(
    run_issue, shop, roles, configure
):
    configure(f'sign_off = "{SIGNER}"\n')
    shop.add_rule("required_signatures", "main")
    roles.developer()

    run_issue()

    assert shop.git.run("log", "-1", "--format=%B", BRANCH).endswith(f"Signed-off-by: {SIGNER}")
    shop.pulls[0].merge()


def test_a_required_dco_check_is_named_and_a_refused_request_fails_nothing(
    run_issue, fake_github, shop, roles, configure, monkeypatch
):
    demand = {"required_status_checks": [{"context": "DCO"}]}
    rule = {"type": "required_status_checks", "ruleset_id": 1, "parameters": demand}
    routes = RestRoutes()
    routes.add("GET ~/rules/branches/{branch}")(lambda call: [rule])
    monkeypatch.setattr(api, "ROUTES", routes + api.ROUTES)
    configure()
    fake_github.when(ASKING, times=None).fail(422, "Not a collaborator")
    roles.developer()

    run_issue()

    assert "asks for a DCO sign-off" in shop.pulls[0].body and requests_of(shop.pulls[0]) == []


@pytest.mark.parametrize(
    ("answer", "asked"), [("", ["maintainer"]), ("remove", []), ("review", [])]
)
def test_an_unrecorded_request_is_made_again_only_if_it_never_arrived(
    run_issue, fake_github, shop, roles, configure, answer, asked
):
    configure()
    fake_github.when(ASKING, times=None).fail(502)
    roles.developer()
    run_issue()
    (pull,) = shop.pulls
    if answer == "remove":
        pull.request_review("maintainer")
        pull.remove_review_request("maintainer")
    elif answer == "review":
        pull.review("APPROVED")
    fake_github.faults.clear()

    run_issue()

    assert pull.requested_reviewers == asked


def test_the_review_is_asked_for_only_once_the_work_is_done(run_issue, shop, roles, clock):
    for _ in range(3):
        roles.reviewer(issues=["shop.py:2: wrong"])
    roles.reviewer().rest_in_brief()
    run_issue(expect="needs_work")
    (pull,) = shop.pulls
    assert requests_of(pull) == []
    clock.sleep(60)
    pull.comment("/squad swap them")
    roles.developer(roles.fix("count * price"))

    run_issue()

    assert requests_of(pull) == [{"requested_reviewer": {"login": "maintainer"}}]


def test_a_description_keeps_its_template_and_loses_a_wording_that_was_never_recorded(
    run_issue, fake_github, shop, roles, configure, clock
):
    def next_round(expression, **work):
        clock.sleep(86_400)
        pull.comment(f"/squad write {expression}")
        roles.developer(roles.fix(expression), **work)
        run_issue()

    forms = {f".github/PULL_REQUEST_TEMPLATE/{it}.md": f"## {it}" for it in ("bugfix", "feature")}
    configure(files=forms)
    roles.developer()
    run_issue()
    (pull,), ref, held = shop.pulls, "refs/squad/issues/1", []
    fake_github.when("PATCH .*/pulls/").before(lambda: held.append(shop.git.refs()[ref]))
    next_round("count * price", summary="Swapped.")
    shop.git.set_ref(ref, held[0])  # as if that run had died after renewing the description

    next_round("1 * count * price", commit_type="feat", summary="Once more.")

    assert "## bugfix" in pull.body and "## feature" not in pull.body
    assert pull.body.count("| Commit |") == 1 and "Swapped." not in pull.body

    edited = pull.body.replace("Once more.", "Once more.\n\n\nMine.  ").replace("\n", "\r\n")
    pull.edit(body=edited)
    run_issue()
    assert pull.body == edited


def test_a_local_commit_follows_the_history_and_is_signed_off(run_locally, local_shop, roles):
    (local_shop / ".squad/config.toml").write_text(f'{SOLO}sign_off = "{SIGNER}"\n')
    for _ in range(5):
        git(local_shop, "commit", "--quiet", "--all", "--allow-empty", "--message", "Mend a thing")
    roles.developer()

    branch = run_locally("Count every item").json["branch"]

    message = git(local_shop, "log", "-1", "--format=%B", branch)
    assert message.startswith("Count every item in the total\n") and message.endswith(SIGNER)


def test_a_local_run_says_that_a_sign_off_is_missing(run_locally, local_shop, roles):
    commit(local_shop, {".squad/config.toml": SOLO, ".github/dco.yml": "require: {members: true}"})
    roles.developer()

    done = run_locally("Count every item")

    assert "asks for a sign-off" in done.stderr
    assert "Signed-off-by" not in git(local_shop, "log", "-1", "--format=%B", done.json["branch"])
