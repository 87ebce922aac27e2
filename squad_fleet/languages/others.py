"""Languages that squad only recognises: it knows some of their files, but detects no commands.

When one of them gets a module of its own, its entries move there.
"""

from squad_fleet.languages.language import (
    BuildOutput,
    DependencyLayout,
    HomeFolder,
    Language,
    SuiteLayout,
    Toolchain,
)

LANGUAGE = Language(
    suffixes={
        "c": [".c"],
        "cpp": [".cc", ".cpp"],
        "csharp": [".cs"],
        "dart": [".dart"],
        "elixir": [".ex"],
        "java": [".java"],
        "kotlin": [".kt"],
        "php": [".php"],
        "ruby": [".rb"],
        "scala": [".scala"],
        "shell": [".sh"],
        "sql": [".sql"],
        "swift": [".swift"],
        "terraform": [".tf"],
    },
    documented_suffixes=[".java", ".rb", ".cs"],
    suite=SuiteLayout(files=r"(?:test_[^/]*|tests?|[^/]*_test)\.sh"),
    toolchain=Toolchain(
        variables=["RBENV_ROOT"],
        root_variables=["JAVA_HOME"],
        in_etc="java java-* maven/logging maven/m2.conf mono perl php R".split(),
        caches=[
            HomeFolder(".m2/repository"),
            HomeFolder(".nuget/packages", {"NUGET_PACKAGES": ""}),
        ],
    ),
    dependencies=DependencyLayout(folders=["vendor", "deps"]),
    build_output=BuildOutput(
        files=r"[^/]+\.(?:o|gcda|gcno)",
        folders=[".gradle"],
        manifests=["pom.xml", "build.gradle", "build.gradle.kts", "CMakeLists.txt"],
    ),
)
