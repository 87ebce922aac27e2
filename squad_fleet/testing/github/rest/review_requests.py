"""The endpoint that asks people to review a pull request."""

from squad_fleet.testing.github import payloads
from squad_fleet.testing.github.exchanges import HttpRejection, not_found
from squad_fleet.testing.github.rest.routing import EndpointCall, RestRoutes
from squad_fleet.testing.github.state.pulls import FakePull

routes = RestRoutes()


@routes.add("POST ~/pulls/{pull_number}/requested_reviewers", "pull_requests", 201)
def _request_reviews(call: EndpointCall) -> object:
    if not isinstance(pull := call.issue, FakePull):
        raise not_found()
    call.require_writer()
    logins = call.json.get("reviewers", [])
    if pull.author.lower() in map(str.lower, logins):
        raise HttpRejection(422, "Review cannot be requested from pull request author.")
    if any(login.lower() not in call.repo.roles for login in logins):
        raise HttpRejection(422, "Reviews may only be requested from collaborators.")
    for login in logins:
        pull.request_review(login, call.login)
    asked = [payloads.user(call.state, login) for login in pull.requested_reviewers]
    return payloads.pull(pull) | {"requested_reviewers": asked}
