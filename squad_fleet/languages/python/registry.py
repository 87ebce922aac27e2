"""PyPI, as the registry of the packages that the Developer asks for."""

from squad_fleet.languages.language import PACKAGE_NAME, PACKAGE_VERSION, PackageRegistry

REGISTRY = PackageRegistry(
    name="pypi",
    requirement=rf"({PACKAGE_NAME})(?:\[{PACKAGE_NAME}(?:,{PACKAGE_NAME})*\])?"
    rf"(?:[=>~]={PACKAGE_VERSION})?",
    example="httpx==0.28.1",
    manifests=r"(?:pyproject\.toml|setup\.(?:py|cfg)|tox\.ini|Pipfile"
    r"|requirements.*\.(?:txt|in))$",
    lock_files=["uv.lock", "poetry.lock"],
    # Wheels only, since building a source distribution runs its code.
    install="{{ [ -e .venv/bin/python ] || python3 -m venv --system-site-packages .venv; }}"
    " && .venv/bin/python -I -m ensurepip"
    " && .venv/bin/python -I -m pip install --only-binary :all: -- {}",
)
