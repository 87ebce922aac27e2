"""What happens to every GraphQL request: its price, its time and its errors."""

from graphql import DocumentNode, GraphQLError

from squad_fleet.testing.github.access import FakeRateLimits
from squad_fleet.testing.github.authentication import caller
from squad_fleet.testing.github.errors import HttpRejection, json_response
from squad_fleet.testing.github.graphql import execution
from squad_fleet.testing.github.graphql.context import ResolverContext, typed_error
from squad_fleet.testing.github.graphql.cost import QueryCostEstimator
from squad_fleet.testing.github.log import Exchange, json_body
from squad_fleet.testing.github.payloads import Json
from squad_fleet.testing.github.state.credentials import FakeCredential
from squad_fleet.testing.github.state.nodes import FakeState
from squad_fleet.testing.server import HttpRequest, HttpResponse

TIMEOUT_SECONDS = 10
TIMEOUT_PENALTY = 10
"""In points. GitHub says that there is one, but not how large."""


class GraphCall:
    def __init__(
        self, world: FakeState, limits: FakeRateLimits, request: HttpRequest, pace: float
    ) -> None:
        self._world, self._limits, self._request, self._pace = world, limits, request, pace
        self._seconds = 0.0
        self.exchange = Exchange("POST", "/graphql", json=json_body(request), route="/graphql")

    def answer(self) -> HttpResponse:
        with self._world.lock:
            credential = caller(self._world, self._request)
            if not credential.login:
                raise HttpRejection(401, "This endpoint requires you to be authenticated.")
            self.exchange.login = credential.login
            self._limits.pace(credential, "/graphql", is_write=False)
            try:
                result = self._run(credential)
            except GraphQLError as error:
                result = {"errors": [_described(error)]}
            allowance = self._limits.allowance(credential, "graphql")
        self._world.clock.sleep(min(self._seconds, TIMEOUT_SECONDS))
        if self._seconds > TIMEOUT_SECONDS:
            allowance.used += TIMEOUT_PENALTY
            message = "Something went wrong while executing your query. This may be a timeout."
            return json_response(502, {"data": None, "errors": [{"message": message}]})
        return json_response(200, result, allowance.headers)

    def _run(self, credential: FakeCredential) -> Json:
        body = self.exchange.json or {}
        query, variables = self._checked(body.get("query", "")), body.get("variables") or {}
        cost = QueryCostEstimator(execution.schema(), query, variables).estimate()
        allowance = self._limits.allowance(credential, "graphql")
        if not allowance.remaining:
            raise typed_error("RATE_LIMITED", f"API rate limit exceeded for {credential.budget}.")
        allowance.used += cost.points
        self.exchange.counted = True
        context = ResolverContext(self._world, credential, allowance, cost)
        data, errors = execution.execute(query, variables, context)
        self._seconds = self._pace * max(len(context.visited), 1)
        return {"data": data} | ({"errors": list(map(_described, errors))} if errors else {})

    def _checked(self, query: str) -> DocumentNode:
        try:
            return execution.checked(query)
        except GraphQLError as error:
            self.exchange.unknown = error.message
            raise


def _described(error: GraphQLError) -> Json:
    if not isinstance(error.original_error, GraphQLError | None):
        raise error.original_error  # a bug in the simulator must not pass for GitHub's answer
    place = {"path": error.path} if error.path else {}
    return (error.extensions or {}) | place | {"message": error.message}
