"""Endpoints for pull requests, their reviews and their review threads."""

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.exchanges import HttpRejection, found, invalid, not_found
from squad_fleet.testing.github.rest.git_data import changed_files, commits_between
from squad_fleet.testing.github.rest.issues import update_item
from squad_fleet.testing.github.rest.routing import EndpointCall, RestRoutes
from squad_fleet.testing.github.state.nodes import ACTIONS_BOT
from squad_fleet.testing.github.state.pulls import FakePull, FakeReview, FakeReviewComment
from squad_fleet.testing.github.state.repository import FakeRepo

_STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}


routes = RestRoutes()


@routes.add("GET ~/pulls", "pull_requests")
def _list_pulls(call: EndpointCall) -> object:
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
def _create_pull(call: EndpointCall) -> object:
    _require_actions_setting(call)
    title, body = call.required_text("PullRequest", "title"), call.text("PullRequest", "body")
    base = call.required_text("PullRequest", "base")
    owner, _, head = call.required_text("PullRequest", "head").rpartition(":")
    source = call.state.find_repo(f"{owner or call.repo.owner}/{call.repo.short_name}")
    if not source or not source.git.branch(head):
        raise invalid("PullRequest", "invalid", field="head")
    _check_branches(call, source, head, base)
    draft = call.json.get("draft", False)
    pull = call.repo.open_pull(
        head, title, body, base=base, draft=draft, source=source, by=call.login
    )
    return payloads.full_pull(pull)


@routes.add("GET ~/pulls/{pull_number}", "pull_requests")
def _get_pull(call: EndpointCall) -> object:
    pull = _pull_of(call)
    return call.rendered(payloads.full_pull(pull, pull.poll_mergeable()))


@routes.add("PATCH ~/pulls/{pull_number}", "pull_requests")
def _update_pull(call: EndpointCall) -> object:
    pull = _pull_of(call)
    if pull.merged and call.json.get("state") == "open":
        raise invalid("PullRequest", "custom", message="state cannot be changed. It was merged.")
    update_item(call, pull)
    return payloads.full_pull(pull)


@routes.add("GET ~/pulls/{pull_number}/files", "pull_requests")
def _list_files(call: EndpointCall) -> object:
    pull = _pull_of(call)
    return call.page(changed_files(call.repo, pull.diff_base, pull.head_sha), dict)


@routes.add("GET ~/pulls/{pull_number}/commits", "pull_requests")
def _list_commits(call: EndpointCall) -> object:
    pull = _pull_of(call)
    return call.page(commits_between(call.repo, pull.diff_base, pull.head_sha), dict)


@routes.add("PUT ~/pulls/{pull_number}/merge", "contents")
def _merge_pull(call: EndpointCall) -> object:
    call.require("write")
    pull = _pull_of(call)
    if pull.draft:
        raise HttpRejection(405, "Pull Request is still a draft")
    if pull.state != "open" or not pull.merged_tree:
        raise HttpRejection(405, "Pull Request is not mergeable")
    commit = pull.merge(call.login, squash=call.json.get("merge_method") == "squash")
    return {"sha": commit, "merged": True, "message": "Pull Request successfully merged"}


@routes.add("GET ~/pulls/{pull_number}/reviews", "pull_requests")
def _list_reviews(call: EndpointCall) -> object:
    return call.page(_pull_of(call).reviews, payloads.review)


@routes.add("GET ~/pulls/{pull_number}/reviews/{review_id}", "pull_requests")
def _get_review(call: EndpointCall) -> object:
    return payloads.review(call.node(FakeReview, "review_id"))


@routes.add("POST ~/pulls/{pull_number}/reviews", "pull_requests")
def _create_review(call: EndpointCall) -> object:
    pull, state = _pull_of(call), found(_STATES.get(call.json.get("event")))
    if state != "COMMENTED" and pull.author == call.login:
        raise HttpRejection(
            422, "Unprocessable Entity", errors=["Can not review your own pull request"]
        )
    if state == "APPROVED":
        _require_actions_setting(call)
    comments = [
        (each["path"], each["line"], each["body"]) for each in call.json.get("comments", [])
    ]
    body = call.text("PullRequestReview", "body") or ""
    return payloads.review(pull.review(state, body, comments, call.login))


@routes.add("GET ~/pulls/{pull_number}/comments", "pull_requests")
def _list_review_comments(call: EndpointCall) -> object:
    comments = call.ordered(call.since(_pull_of(call).review_comments), "asc")
    return call.page(comments, payloads.review_comment)


@routes.add("POST ~/pulls/{pull_number}/comments/{comment_id}/replies", "pull_requests", 201)
def _reply(call: EndpointCall) -> object:
    first = call.node(FakeReviewComment, "comment_id")
    if first.reply_to or first.thread.pull is not _pull_of(call):
        raise HttpRejection(422, "Replies to replies are not supported.")
    body = call.required_text("PullRequestReviewComment", "body")
    return payloads.review_comment(first.thread.reply(body, call.login))


@routes.add("DELETE ~/pulls/comments/{comment_id}", "pull_requests")
def _delete_review_comment(call: EndpointCall) -> None:
    comment = call.node(FakeReviewComment, "comment_id")
    call.require("write", comment.author)
    comment.delete()


def _pull_of(call: EndpointCall) -> FakePull:
    if not isinstance(call.issue, FakePull):
        raise not_found()
    return call.issue


def _require_actions_setting(call: EndpointCall) -> None:
    if call.login == ACTIONS_BOT and not call.repo.actions_may_open_pulls:
        raise HttpRejection(
            403, "GitHub Actions is not permitted to create or approve pull requests."
        )


def _check_branches(call: EndpointCall, source: FakeRepo, head: str, base: str) -> None:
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
