"""Who is calling."""

import base64

import jwt

from squad_fleet.core.clock import SystemClock
from squad_fleet.testing.github.errors import HttpRejection
from squad_fleet.testing.github.state.credentials import ANONYMOUS, FakeApp, FakeCredential
from squad_fleet.testing.github.state.nodes import FakeState
from squad_fleet.testing.server import HttpRequest

LONGEST_JWT_SECONDS = 600


def caller(world: FakeState, request: HttpRequest) -> FakeCredential:
    if "authorization" not in request.headers:
        return ANONYMOUS
    credential = world.credentials.get(token_of(request))
    if not credential or (credential.expires_at and credential.expires_at <= world.now()):
        raise HttpRejection(401, "Bad credentials")
    return credential


def calling_app(world: FakeState, request: HttpRequest) -> FakeApp:
    token = token_of(request)
    try:
        issuer = str(jwt.decode(token, options={"verify_signature": False}).get("iss"))
        app = next(app for app in world.apps if issuer in {str(app.id), app.client_id})
        claims = jwt.decode(
            token,
            app.key.public_key(),
            ["RS256"],
            options={"require": ["exp", "iat"], "verify_exp": False, "verify_iat": False},
        )
    except (jwt.InvalidTokenError, StopIteration):
        raise HttpRejection(401, "A JSON web token could not be decoded") from None
    # Client libraries sign by the real time, whichever clock the simulator runs on.
    left = (claims["exp"] - clock.now().timestamp() for clock in (world.clock, SystemClock()))
    if not any(0 < seconds <= LONGEST_JWT_SECONDS for seconds in left):
        raise HttpRejection(401, "'Expiration time' claim ('exp') must be in the next ten minutes")
    return app


def token_of(request: HttpRequest) -> str:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return value
    user, _, password = base64.b64decode(value).decode(errors="replace").partition(":")
    return password or user
