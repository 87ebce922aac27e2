"""What installers need to reach their registries from this machine, without credentials."""

import re
from collections.abc import Iterator
from pathlib import Path

from squad_fleet.core.files import decode_lossy
from squad_fleet.core.host import Host
from squad_fleet.git.command import pick_variables

PROXY_VARIABLES = [
    spelling
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
    for spelling in (name, name.upper())
]
CERTIFICATE_VARIABLES = """
    SSL_CERT_FILE SSL_CERT_DIR GIT_SSL_CAINFO GIT_SSL_CAPATH CURL_CA_BUNDLE REQUESTS_CA_BUNDLE
    NODE_EXTRA_CA_CERTS NPM_CONFIG_CAFILE PIP_CERT CARGO_HTTP_CAINFO
""".split()
_REGISTRY_VARIABLES = """
    PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST PIP_PROXY UV_INDEX UV_DEFAULT_INDEX
    UV_INDEX_URL UV_EXTRA_INDEX_URL UV_NATIVE_TLS UV_SYSTEM_CERTS NPM_CONFIG_REGISTRY
    npm_config_registry YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY GOPROXY GOSUMDB GONOSUMDB
    GOPRIVATE GONOPROXY
""".split()
_PIP_SETTING = r"^(index.url|trusted.host|proxy|cert)[ \t]*[=:][ \t]*(\S+)"
_NPM_SETTING = r"^[ \t]*(registry|proxy|https-proxy|cafile)[ \t]*=[ \t\"']*([^\s\"']+)"


def network_environment(host: Host) -> dict[str, str]:
    names = [*PROXY_VARIABLES, *CERTIFICATE_VARIABLES, *_REGISTRY_VARIABLES]
    found = dict(_from_config_files(host)) | pick_variables(host.env, names)
    cleaned = {name: without_credentials(value) for name, value in found.items()}
    return {name: value for name, value in cleaned.items() if not host.secrets.find(value)}


def certificate_paths(env: dict[str, str]) -> list[Path]:
    paths = map(Path, pick_variables(env, CERTIFICATE_VARIABLES).values())
    return [path for path in paths if path.is_absolute() and path.exists()]


def without_credentials(urls: str) -> str:
    """Drops the user, the password and the query from each URL in a list."""
    urls = re.sub(r"(://|^)(?:(?!://)\S)*@", r"\1", urls)
    return re.sub(r"\?[^\s,|]*", "", urls)


def _from_config_files(host: Host) -> Iterator[tuple[str, str]]:
    """These files may hold tokens, so single settings are passed on instead of the files."""
    pip = ["/etc/pip.conf", ".pip/pip.conf", ".config/pip/pip.conf"]
    for prefix, shape, files in (
        ("PIP", _PIP_SETTING, [*pip, host.env.get("PIP_CONFIG_FILE", "")]),
        ("NPM_CONFIG", _NPM_SETTING, [host.env.get("NPM_CONFIG_USERCONFIG", ".npmrc")]),
    ):
        for file in files:
            for key, value in _settings(host.home / file, shape):
                yield f"{prefix}_{key.upper().replace('-', '_')}", value


def _settings(file: Path, shape: str) -> list[tuple[str, str]]:
    try:
        return re.findall(shape, decode_lossy(file.read_bytes()), re.MULTILINE | re.IGNORECASE)
    except OSError:
        return []
