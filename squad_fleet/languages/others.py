"""Languages that squad only recognises: it knows some of their files, but detects no commands.

When one of them gets a module of its own, its entries move there.
"""

from squad_fleet.languages.language import HomeFolder, Language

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
    test_files=r"(?:test_[^/]*|tests?|[^/]*_test)\.sh",
    variables=["RBENV_ROOT"],
    root_variables=["JAVA_HOME"],
    in_etc="java java-* maven/logging maven/m2.conf mono perl php R".split(),
    caches=[
        HomeFolder(".m2/repository"),
        HomeFolder(".nuget/packages", {"NUGET_PACKAGES": ""}),
    ],
    likely_dependency_folders=["vendor", "deps"],
    output_files=r"[^/]+\.(?:o|gcda|gcno)",
    output_folders=[".gradle"],
    manifests=["pom.xml", "build.gradle", "build.gradle.kts", "CMakeLists.txt"],
)
