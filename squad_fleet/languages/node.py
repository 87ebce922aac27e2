"""Node: the `test` script of package.json, installed by npm, pnpm or Yarn."""

from squad_fleet.languages.language import LanguageCommands, Project, read_manifest_file, table

_NPM = "npm {} --no-audit --no-fund"


def detect(project: Project) -> LanguageCommands | None:
    if not project.has("package.json"):
        return None
    package = read_manifest_file(project.files, "package.json")
    manager, setup = _installer(project)
    needs = any(package.get(key) for key in ("dependencies", "devDependencies", "workspaces"))
    needs = needs or project.has("pnpm-workspace.yaml")
    script = str(table(package, "scripts").get("test") or "").strip()
    has_tests = script and "no test specified" not in script
    return LanguageCommands(
        "npm",
        f"{manager if project.program(manager) else 'npm'} test" if has_tests else None,
        setup if needs and not (project.root / "node_modules").is_dir() else None,
    )


def _installer(project: Project) -> tuple[str, str]:
    def started(manager: str) -> str:
        return manager if project.program(manager) else f"npx --yes {manager}"

    if project.has("pnpm-lock.yaml"):
        return "pnpm", f"{started('pnpm')} install --frozen-lockfile"
    if project.has("yarn.lock") and project.has(".yarnrc.yml"):
        # Later Yarns are fetched on first use, which the tests cannot do, so npm starts those.
        return "npm", "YARN_NODE_LINKER=node-modules npx --yes corepack yarn install --immutable"
    if project.has("yarn.lock"):
        return "yarn", f"{started('yarn')} install --frozen-lockfile"
    locked = project.has("package-lock.json", "npm-shrinkwrap.json")
    return "npm", _NPM.format("ci" if locked else "install --no-package-lock")
