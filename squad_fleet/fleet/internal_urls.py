"""Keeps addresses that only work inside a company's network out of other squads' issues."""

import re
from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import urlsplit

from squad_fleet.core.errors import Refused

_PRIVATE_DOMAINS = ("internal", "intranet", "corp", "lan", "local", "home.arpa", "svc")
_PRIVATE_LABELS = {"internal", "intranet", "corp"}
_URL_HOST = re.compile(r"(?<=[a-z0-9])://(?:[^\s/?#]{0,200}@)?(\[[0-9a-f:.]+\]|[\w.-]+)")
_WEB_HOST = re.compile(r"https?://([\w-]+)(?![\w-]|\.\w|[^\s/]{0,200}@)")
_DOMAIN = re.compile(r"(?<![\w.-])[\w-]+(?:\.[\w-]+)+")


def refuse_internal_urls(text: str, domains: Iterable[str], what: str, server: str) -> None:
    """`server` is the GitHub that the text goes to, whose address is no news to its readers."""
    if host := internal_host(text, domains, urlsplit(server).hostname):
        raise Refused(
            f"{what} contains an internal URL ({host}), so it was not sent. Remove it and retry."
        )


def internal_host(text: str, domains: Iterable[str], allowed: str | None = None) -> str | None:
    """The first internal host in `text`. `localhost` is every machine's own, and tells nothing."""
    text = text.lower()
    listed = [domain.lower().strip("*. ") for domain in domains]
    hosts = [
        *(host for host in _URL_HOST.findall(text) if _is_private(host.strip("[]."))),
        *(host for host in _WEB_HOST.findall(text) if host != "localhost"),
        *(name for name in _DOMAIN.findall(text) if _within(name, listed)),
    ]
    return next((host for host in hosts if host != allowed), None)


def _is_private(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        subdomains = host.split(".")[:-2]
        in_private_domain = "." in host and _within(host, _PRIVATE_DOMAINS)
        return in_private_domain or not _PRIVATE_LABELS.isdisjoint(subdomains)
    return not (address.is_global or address.is_loopback or address.is_unspecified)


def _within(host: str, domains: Iterable[str]) -> bool:
    return any(f".{host}".endswith(f".{domain}") for domain in domains)
