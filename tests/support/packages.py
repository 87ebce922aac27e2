"""A stand-in for npm, and the steps of a Developer who needs packages."""

import json
import os
import sys

from squad_fleet.testing.model.steps import call

# It knows the versions in `registry.json`, and notes in the lock file what it could have run.
_NPM = """
import json, os, pathlib, shutil, sys

def read(path):
    return json.loads(pathlib.Path(path).read_text("utf-8-sig")) if os.path.exists(path) else {}

def write(path, data):
    pathlib.Path(path).write_text(json.dumps(data, indent=2) + "\\n")

known = read(pathlib.Path(__file__).with_name("registry.json"))
manifest, lock = read("package.json"), read("package-lock.json")
for asked in (word for word in sys.argv[2:] if not word.startswith("-")):
    name, _, version = asked.partition("@")
    kind = "devDependencies" if "--save-dev" in sys.argv else "dependencies"
    manifest.setdefault(kind, {})[name] = version or "^" + known.get(name, ["0"])[-1]
    write("package.json", manifest)
packages, mirror = {}, os.environ.get("NPM_CONFIG_REGISTRY")
declared = manifest.get("dependencies", {}) | manifest.get("devDependencies", {})
for name, spec in declared.items():
    fitting = [v for v in known.get(name, []) if v == spec or spec[:2] == "^" + v[0]]
    if not fitting:
        shutil.rmtree("node_modules", ignore_errors=True)
        sys.exit(f"npm error No matching version found for {name}@{spec}")
    locked = lock.get("packages", {}).get(name, {}).get("version")
    address = {"resolved": f"{mirror}/{name}.tgz"} if mirror else {}
    version = locked if locked in fitting else fitting[-1]
    packages[name] = {"version": version, **address, "for": spec}
if sys.argv[1] != "ci":
    sources = sorted(name for name in os.listdir() if name.endswith(".js"))
    notes = {"saw": [*manifest, *sources], "scripts": "--ignore-scripts" not in sys.argv}
    write("package-lock.json", {"packages": packages, **notes})
if "--package-lock-only" not in sys.argv:
    shutil.rmtree("node_modules", ignore_errors=True)
    os.mkdir("node_modules")
    for name, package in packages.items():
        pathlib.Path("node_modules", f"{name}@{package['version']}").touch()
"""


def stub_npm(squad, folder):
    """Put the stand-in on PATH, and return a function that sets the registry's versions."""
    folder.mkdir(parents=True)
    (folder / "npm").write_text(f"#!{os.path.realpath(sys.executable)} -S{_NPM}")
    (folder / "npm").chmod(0o755)
    squad.env["PATH"] = f"{folder}{os.pathsep}{squad.env['PATH']}"
    return lambda **versions: (folder / "registry.json").write_text(json.dumps(versions))


def install(*packages, **options):
    """Return the step that calls the `install` tool."""
    return call("install", packages=list(packages), **options)


def tool_outputs(model):
    """List what the tools answered in the Developer's last turn."""
    return model.requests_of("Developer")[-1].outputs
