"""Pull requests."""

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.exchanges import HttpRejection, invalid, not_found
from squad_fleet.testing.github.rest.commits import changed_files, commits_between
from squad_fleet.testing.github.rest.issues import revise
from squad_fleet.testing.github.rest.routing import EndpointCall, RestRoutes
from squad_fleet.testing.github.state.nodes import ACTIONS_BOT
from squad_fleet.testing.github.state.pulls import Pull
from squad_fleet.testing.github.state.repository import Repo

routes = RestRoutes()


@routes.add("GET ~/pulls", "pull_requests")
def list_pulls(call: EndpointCall) -> object:
    owner, _, head = call.query.get("head", "").partition(":")  # ignored without its owner
    pulls = [
        pull
        for pull in call.repo.pulls
        if call.query.get("state", "open") in {"all", pull.state}
        and call.query.get("base", pull.base) == pull.base
        and (not head or (owner.lower(), head) == (pull.source.owner.lower(), pull.head))
    ]
    return call.page(call.ordered(pulls, "desc"), payloads.pull)


@routes.add("POST ~/pulls", "pull_requests", 201)
def create_pull(call: EndpointCall) -> object:
    require_actions_setting(call)
    title, body = call.required_text("PullRequest", "title"), call.text("PullRequest", "body")
    base = call.required_text("PullRequest", "base")
    owner, _, head = call.required_text("PullRequest", "head").rpartition(":")
    source = call.world.find_repo(f"{owner or call.repo.owner}/{call.repo.short_name}")
    if not source or not source.git.branch(head):
        raise invalid("PullRequest", "invalid", field="head")
    _check_branches(call, source, head, base)
    draft = call.json.get("draft", False)
    pull = call.repo.open_pull(
        head, title, body, base=base, draft=draft, source=source, by=call.login
    )
    return payloads.full_pull(pull)


@routes.add("GET ~/pulls/{pull_number}", "pull_requests")
def get_pull(call: EndpointCall) -> object:
    pull = pull_of(call)
    return call.rendered(payloads.full_pull(pull, pull.poll_mergeable()))


@routes.add("PATCH ~/pulls/{pull_number}", "pull_requests")
def update_pull(call: EndpointCall) -> object:
    pull = pull_of(call)
    if pull.merged and call.json.get("state") == "open":
        raise invalid("PullRequest", "custom", message="state cannot be changed. It was merged.")
    revise(call, pull)
    return payloads.full_pull(pull)


@routes.add("GET ~/pulls/{pull_number}/files", "pull_requests")
def list_files(call: EndpointCall) -> object:
    pull = pull_of(call)
    return call.page(changed_files(call.repo, pull.start, pull.head_sha), dict)


@routes.add("GET ~/pulls/{pull_number}/commits", "pull_requests")
def list_commits(call: EndpointCall) -> object:
    pull = pull_of(call)
    return call.page(commits_between(call.repo, pull.start, pull.head_sha), dict)


@routes.add("PUT ~/pulls/{pull_number}/merge", "contents")
def merge_pull(call: EndpointCall) -> object:
    call.require("write")
    pull = pull_of(call)
    if pull.draft:
        raise HttpRejection(405, "Pull Request is still a draft")
    if pull.state != "open" or not pull.merged_tree:
        raise HttpRejection(405, "Pull Request is not mergeable")
    commit = pull.merge(call.login, squash=call.json.get("merge_method") == "squash")
    return {"sha": commit, "merged": True, "message": "Pull Request successfully merged"}


def pull_of(call: EndpointCall) -> Pull:
    if not isinstance(call.issue, Pull):
        raise not_found()
    return call.issue


def require_actions_setting(call: EndpointCall) -> None:
    if call.login == ACTIONS_BOT and not call.repo.actions_may_open_pulls:
        raise HttpRejection(
            403, "GitHub Actions is not permitted to create or approve pull requests."
        )


def _check_branches(call: EndpointCall, source: Repo, head: str, base: str) -> None:
    git = call.repo.git
    if not git.branch(base):
        raise invalid("PullRequest", "invalid", field="base")
    if not call.credential.has_role(source, "write"):
        raise invalid("PullRequest", "custom", message="must be a collaborator")
    if any(pull.base == base for pull in source.open_pulls_from(head)):
        message = f"A pull request already exists for {source.owner}:{head}."
        raise invalid("PullRequest", "custom", message=message)
    if git.is_ancestor(source.git.branch(head) or "", f"refs/heads/{base}"):
        raise invalid("PullRequest", "custom", message=f"No commits between {base} and {head}")
