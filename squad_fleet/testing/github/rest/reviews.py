"""Reviews and their threads."""

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.exchanges import HttpRejection, found
from squad_fleet.testing.github.rest.pulls import pull_of, require_actions_setting
from squad_fleet.testing.github.rest.routing import EndpointCall, RestRoutes
from squad_fleet.testing.github.state.pulls import Review, ReviewComment

routes = RestRoutes()

_STATES = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}


@routes.add("GET ~/pulls/{pull_number}/reviews", "pull_requests")
def list_reviews(call: EndpointCall) -> object:
    return call.page(pull_of(call).reviews, payloads.review)


@routes.add("GET ~/pulls/{pull_number}/reviews/{review_id}", "pull_requests")
def get_review(call: EndpointCall) -> object:
    return payloads.review(call.node(Review, "review_id"))


@routes.add("POST ~/pulls/{pull_number}/reviews", "pull_requests")
def create_review(call: EndpointCall) -> object:
    pull, state = pull_of(call), found(_STATES.get(call.json.get("event")))
    if state != "COMMENTED" and pull.author == call.login:
        raise HttpRejection(
            422, "Unprocessable Entity", errors=["Can not review your own pull request"]
        )
    if state == "APPROVED":
        require_actions_setting(call)
    comments = [
        (each["path"], each["line"], each["body"]) for each in call.json.get("comments", [])
    ]
    body = call.text("PullRequestReview", "body") or ""
    return payloads.review(pull.review(state, body, comments, call.login))


@routes.add("GET ~/pulls/{pull_number}/comments", "pull_requests")
def list_review_comments(call: EndpointCall) -> object:
    comments = call.ordered(call.since(pull_of(call).review_comments), "asc")
    return call.page(comments, payloads.review_comment)


@routes.add("POST ~/pulls/{pull_number}/comments/{comment_id}/replies", "pull_requests", 201)
def reply(call: EndpointCall) -> object:
    first = call.node(ReviewComment, "comment_id")
    if first.reply_to or first.thread.pull is not pull_of(call):
        raise HttpRejection(422, "Replies to replies are not supported.")
    body = call.required_text("PullRequestReviewComment", "body")
    return payloads.review_comment(first.thread.reply(body, call.login))


@routes.add("DELETE ~/pulls/comments/{comment_id}", "pull_requests")
def delete_review_comment(call: EndpointCall) -> None:
    comment = call.node(ReviewComment, "comment_id")
    call.require("write", comment.author)
    comment.delete()
