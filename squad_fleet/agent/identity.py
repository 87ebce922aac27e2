"""Proves who a GitHub Actions job is, so that it needs no stored key."""

from collections.abc import Callable

import httpx2

from squad_fleet.core.errors import BadInput
from squad_fleet.core.host import Host
from squad_fleet.core.retry import TransientError

_AUDIENCE = "https://api.anthropic.com"


def github_identity(host: Host) -> Callable[[], str]:
    """Fetches a new OIDC token on each call, since one can be exchanged only once."""
    url = host.env.get("ACTIONS_ID_TOKEN_REQUEST_URL")
    key = host.env.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
    if not url or not key:
        raise BadInput(
            "ANTHROPIC_FEDERATION_RULE_ID is set, but this job cannot prove its identity. "
            "Add `id-token: write` to the workflow's permissions."
        )

    def fetch() -> str:
        address = httpx2.URL(url).copy_add_param("audience", _AUDIENCE)
        try:
            answer = httpx2.get(address, headers={"Authorization": f"Bearer {key}"}, timeout=30)
            token: str = answer.raise_for_status().json()["value"]
        except (httpx2.HTTPError, KeyError, ValueError) as error:
            raise TransientError("GitHub gave the job no identity token. Run it again.") from error
        return token

    return fetch
