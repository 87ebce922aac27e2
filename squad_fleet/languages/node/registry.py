"""The packages that the Developer may ask for."""

from squad_fleet.languages.language import PACKAGE_NAME, PACKAGE_VERSION, PackageRegistry

REGISTRY = PackageRegistry(
    name="npm",
    requirement=rf"((?:@{PACKAGE_NAME}/)?{PACKAGE_NAME})(?:@[~^]?{PACKAGE_VERSION})?",
    example="ms@2.1.3",
    manifests=r"package\.json$",
    lock_files=["package-lock.json", "pnpm-lock.yaml", "yarn.lock"],
    # npm cannot work in the node_modules of pnpm.
    install="if [ -d node_modules/.pnpm ]; then $(command -v pnpm || echo npx --yes pnpm)"
    " add --ignore-scripts --ignore-workspace-root-check -- {0}"
    "; else npm install --ignore-scripts --no-save --no-audit --no-fund -- {0}; fi",
)
