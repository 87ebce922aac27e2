"""Languages that squad only recognises. CI's commands run, and are judged by their exit status.

When one of them gets a module of its own, its entries move there.
"""

from squad_fleet.languages.language import Formatter, Language, SetupAction

LANGUAGE = Language(
    suffixes={"dart": [".dart"], "sql": [".sql"], "swift": [".swift"], "terraform": [".tf"]},
    test_files=r"(?:test[_-][^/]*|runtests|[^/]*(?:[._-](?:tests?|spec|SUITE)|Tests?|Spec))"
    r"\.(?:dart|swift|lua|[rR]|jl|hs|ml|zig|nim|erl|cljs?|cr|ps1)",
    installs="(?:dart|flutter) pub get|swift package resolve",
    formatters=[Formatter("dart format", "--set-exit-if-changed|--output=.*|-o|none")],
    checks="(?:dart|flutter) (?:analyze|format)|swiftlint",
    setup_actions={
        "dart-lang/setup-dart": SetupAction("dart", ["sdk"]),
        "swift-actions/setup-swift": SetupAction("swift", ["swift-version"]),
    },
    in_etc=["R"],
)
