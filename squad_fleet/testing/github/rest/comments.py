"""Comments on issues and pull requests."""

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.rest.routing import EndpointCall, RestRoutes
from squad_fleet.testing.github.state.issues import FakeComment

routes = RestRoutes()


@routes.add("GET ~/issues/{issue_number}/comments", "issues")
def list_comments(call: EndpointCall) -> object:
    return _page(call, call.issue.comments)


@routes.add("GET ~/issues/comments", "issues")
def list_all_comments(call: EndpointCall) -> object:
    comments = (comment for item in call.repo.items for comment in item.comments)
    return _page(call, call.ordered(comments, "asc"))


@routes.add("POST ~/issues/{issue_number}/comments", "issues", 201)
def create_comment(call: EndpointCall) -> object:
    body = call.required_text("IssueComment", "body")
    return payloads.comment(call.issue.comment(body, call.login))


@routes.add("GET ~/issues/comments/{comment_id}", "issues")
def get_comment(call: EndpointCall) -> object:
    return call.rendered(payloads.comment(call.node(FakeComment, "comment_id")))


@routes.add("PATCH ~/issues/comments/{comment_id}", "issues")
def update_comment(call: EndpointCall) -> object:
    comment = call.node(FakeComment, "comment_id")
    call.require("write", comment.author)
    comment.edit(call.required_text("IssueComment", "body"), call.login)
    return payloads.comment(comment)


@routes.add("DELETE ~/issues/comments/{comment_id}", "issues")
def delete_comment(call: EndpointCall) -> None:
    comment = call.node(FakeComment, "comment_id")
    call.require("write", comment.author)
    comment.delete(call.login)


def _page(call: EndpointCall, comments: list[FakeComment]) -> object:
    return call.page(call.since(comments), lambda each: call.rendered(payloads.comment(each)))
