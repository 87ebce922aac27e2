"""Rules for the source that no linter holds."""

import ast
import re
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def nodes():
    trees = (ast.parse(file.read_bytes()) for file in (ROOT / "squad_fleet").rglob("*.py"))
    return [node for tree in trees for node in ast.walk(tree)]


def test_each_class_name_means_one_thing(nodes):
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_every_library_that_is_imported_is_declared(nodes):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {distribution(requirement) for group in groups for requirement in group}
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [name.name for node in nodes if isinstance(node, ast.Import) for name in node.names]
    libraries = {module.split(".")[0] for module in modules}
    libraries -= {"squad_fleet", *sys.stdlib_module_names}

    providers = packages_distributions()
    undeclared = [it for it in libraries if not declared & set(map(distribution, providers[it]))]
    assert libraries and undeclared == []


def distribution(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")
