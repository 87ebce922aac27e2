"""Makes the SDK's client from the Host's environment alone.

Left to itself, a client looks in the process's environment, in profiles on disk and on a cloud's
metadata service, so each one is given its address and its credentials.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from squad_fleet.core.errors import BadInput
from squad_fleet.core.host import Host
from squad_fleet.core.retry import TransientError

if TYPE_CHECKING:
    from anthropic import Anthropic, AnthropicBedrock, AnthropicVertex

# We repeat failed calls ourselves, so that each attempt is metered.
_CLIENT_OPTIONS: dict[str, Any] = {"max_retries": 0, "open_telemetry": False}
_AUDIENCE = "https://api.anthropic.com"


@dataclass(frozen=True)
class ProviderConnection:
    """The SDK's client for one provider, and what is needed to explain its failures."""

    client: "Anthropic | AnthropicBedrock | AnthropicVertex"
    credential: str
    """The variable to look at when access is refused."""
    sign_in_errors: tuple[type[Exception], ...] = ()


def connect(host: Host, provider: str) -> ProviderConnection:
    """Make the client for a provider. Raises BadInput if a variable or an extra is missing."""
    return {"anthropic": _anthropic, "bedrock": _bedrock, "vertex": _vertex}[provider](host)


def _anthropic(host: Host) -> ProviderConnection:
    others = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_FEDERATION_RULE_ID")
    name, value = _first_set(host, "ANTHROPIC_API_KEY", *filter(host.env.get, others))
    url = _base_url(host, "ANTHROPIC_BASE_URL", "https://api.anthropic.com")

    import anthropic

    if name != "ANTHROPIC_FEDERATION_RULE_ID":
        return ProviderConnection(
            anthropic.Anthropic(api_key=value, base_url=url, **_CLIENT_OPTIONS), name
        )

    credentials = anthropic.WorkloadIdentityCredentials(
        identity_token_provider=_github_identity(host),
        federation_rule_id=value,
        organization_id=_first_set(host, "ANTHROPIC_ORGANIZATION_ID")[1],
        service_account_id=host.env.get("ANTHROPIC_SERVICE_ACCOUNT_ID") or None,
        workspace_id=host.env.get("ANTHROPIC_WORKSPACE_ID") or None,
    )
    try:
        client = anthropic.Anthropic(credentials=credentials, base_url=url, **_CLIENT_OPTIONS)
    except anthropic.CredentialsError as error:
        raise BadInput(f"With {name}, ANTHROPIC_BASE_URL must start with https://.") from error
    return ProviderConnection(
        client, name, (anthropic.CredentialsError, anthropic.WorkloadIdentityError)
    )


def _github_identity(host: Host) -> Callable[[], str]:
    """Return a function that proves who a GitHub Actions job is, so it needs no stored key.

    It fetches a new OIDC token on each call, since one can be exchanged only once.
    """
    url = host.env.get("ACTIONS_ID_TOKEN_REQUEST_URL")
    key = host.env.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
    if not url or not key:
        raise BadInput(
            "ANTHROPIC_FEDERATION_RULE_ID is set, but this job cannot prove its identity. "
            "Add `id-token: write` to the workflow's permissions."
        )

    def fetch() -> str:
        import httpx2

        address = httpx2.URL(url).copy_add_param("audience", _AUDIENCE)
        try:
            answer = httpx2.get(address, headers={"Authorization": f"Bearer {key}"}, timeout=30)
            token: str = answer.raise_for_status().json()["value"]
        except (httpx2.HTTPError, KeyError, ValueError) as error:
            raise TransientError("GitHub gave the job no identity token. Run it again.") from error
        return token

    return fetch


def _bedrock(host: Host) -> ProviderConnection:
    name, value = _first_set(host, "AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID")
    _, region = _first_set(host, "AWS_REGION", "AWS_DEFAULT_REGION")
    default_url = f"https://bedrock-runtime.{region}.amazonaws.com"
    url = _base_url(host, "ANTHROPIC_BEDROCK_BASE_URL", default_url)
    keys: dict[str, Any] = {"api_key": value}
    if name == "AWS_ACCESS_KEY_ID":
        keys = {
            "aws_access_key": value,
            "aws_secret_key": _first_set(host, "AWS_SECRET_ACCESS_KEY")[1],
            "aws_session_token": host.env.get("AWS_SESSION_TOKEN") or None,
        }
    _import_extra("bedrock", "botocore")

    from anthropic import AnthropicBedrock

    return ProviderConnection(
        AnthropicBedrock(aws_region=region, base_url=url, **keys, **_CLIENT_OPTIONS), name
    )


def _vertex(host: Host) -> ProviderConnection:
    name, value = _first_set(host, "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_AUTH_ACCESS_TOKEN")
    _, project = _first_set(host, "ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT")
    region = host.env.get("CLOUD_ML_REGION", "").strip() or "global"
    service = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
    default_url = f"https://{service.get(region, f'{region}-aiplatform')}.googleapis.com/v1"
    url = _base_url(host, "ANTHROPIC_VERTEX_BASE_URL", default_url)
    failure = _import_extra("vertex", "google.auth.exceptions").GoogleAuthError
    keys: dict[str, Any] = {"access_token": value}
    if name == "GOOGLE_APPLICATION_CREDENTIALS":
        try:
            credentials, _ = import_module("google.auth").load_credentials_from_file(
                host.cwd / value, scopes=["https://www.googleapis.com/auth/cloud-platform"]
            )
        except failure as error:
            raise BadInput(f"{value} holds no Google credentials. Check {name}.") from error
        keys = {"credentials": credentials}

    from anthropic import AnthropicVertex

    client = AnthropicVertex(
        region=region, project_id=project, base_url=url, **keys, **_CLIENT_OPTIONS
    )
    return ProviderConnection(client, name, (failure,))


def _first_set(host: Host, *names: str) -> tuple[str, str]:
    """Return the name and the value of the first of these variables that is set."""
    for name in names:
        if value := host.env.get(name, "").strip():
            if not name.endswith("_CREDENTIALS") and not re.fullmatch("[!-~]+", value):
                raise BadInput(f"{name} holds spaces or unusual characters. Copy it again.")
            return name, value
    raise BadInput(
        f"{' or '.join(names)} is not set, and the model cannot be reached without it. "
        "Export it, or in a workflow pass it from a repository secret."
    )


def _base_url(host: Host, name: str, default: str) -> str:
    url = host.env.get(name, "").strip() or default
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[!-~]*)?", url, re.I | re.A):
        raise BadInput(f"{name} is not an address. Write it like {default}, or unset it.")
    return url


def _import_extra(extra: str, module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise BadInput(
            f'provider = "{extra}" needs more packages. Install squad-fleet[{extra}].'
        ) from error
