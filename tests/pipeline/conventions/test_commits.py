"""The style of a history's commit subjects, and whether it asks for sign-offs."""

import pytest

from squad_fleet.git.checkout import Identity
from squad_fleet.git.sign_off import signed_off, signer
from squad_fleet.pipeline.conventions.commits import CommitStyle, commit_style
from squad_fleet.pipeline.conventions.commits_dco import asks_for_sign_off

PERSON = Identity("maintainer", "maintainer@example.com")
SIGN_OFF = "Signed-off-by: maintainer <maintainer@example.com>"
COMMITLINT = {
    "commitlint.config.js": "export default {extends: ['@commitlint/config-conventional']}"
}
TITLE_LINT = {".github/workflows/pr.yml": "steps:\n  - uses: org/action-semantic-pull-request@v5\n"}


@pytest.fixture
def history(store, head, clock):
    """A function that makes a line of commits with these messages, and returns the last."""

    def commit(messages, files=None, by=PERSON, onto=None):
        tree, parents = store.with_files(head, files or {}), [onto] if onto else []
        for message in messages:
            parents = [store.commit(tree, parents, message, clock.now(), by)]
        return parents[0]

    return commit


@pytest.mark.parametrize(
    ("subjects", "files", "ours", "in_titles"),
    [
        (["fix: a thing", "feat: more"] * 3, {}, "fix: count it", False),
        (["fix(api): a thing (#1)", "feat: more (#2)"] * 3, {}, "fix(cart): count it", True),
        (["fix: A thing"] * 5, {}, "fix: Count it", False),
        (["net/http: a thing", "docs: more"] * 3, {}, "cart: count it", False),
        (["[api] Mend a thing"] * 5, {}, "[cart] Count it", False),
        (["Mend a thing (#1)", "v1.2.0", "Merge branch x"] * 5, {}, "Count it", True),
        (["mend a thing"] * 5, {}, "count it", False),
        (["SHOP-12: Mend a thing."] * 5, {}, "Count it.", False),
        (["✨ Add a thing", ":bug: Mend it"] * 3, {}, "🐛 Count it", False),
        (["Too few"] * 4, {}, "fix: count it", False),
        (["Mixed (#1)", "fix: mixed (#2)"] * 3, {}, "fix: count it", False),
        (["Mend a thing."] * 5, COMMITLINT, "fix: count it", False),
        (["Mend a thing"] * 5, TITLE_LINT, "fix: count it", True),
    ],
)
def test_a_subject_follows_the_history(store, history, subjects, files, ours, in_titles):
    style = commit_style(store, history(subjects, files))

    assert (style.subject("fix", "cart", "count it"), style.in_titles) == (ours, in_titles)
    assert bool(style.instruction) == ("cart" in ours)


def test_bots_set_no_example_and_the_developer_sees_real_ones(store, history):
    people = history(["api: mend a thing (#4)"] * 5)
    tip = history(["build(deps): bump"] * 9, by=Identity("dependabot[bot]", "a@b"), onto=people)

    assert commit_style(store, tip).instruction.endswith(":\n- api: mend a thing")


@pytest.mark.parametrize(
    ("scope", "text", "subject"),
    [
        ("", "fix(x): count it", "Count it"),
        ("cart", "cart: count it", "cart: Count it"),
        ("[cart]:\n#1", "parse_url keeps its case", "cart 1: parse_url keeps its case"),
        ("", "fixup! count it", "Count it"),
    ],
)
def test_what_the_model_wrote_is_fitted_to_the_form(scope, text, subject):
    style = CommitStyle("area", names_scope=True, capitalized=True)

    assert style.subject("fix", scope, text) == subject


@pytest.mark.parametrize(
    ("files", "is_asked"),
    [
        ({".github/dco.yml": "require:\n  members: false\n"}, True),
        ({".github/workflows/a.yml": "steps:\n  - uses: org/dco-check@v1\n"}, True),
        ({".github/workflows/a.yml": "steps:\n  - run: git commit --signoff\n"}, False),
        ({"docs/Contributing.rst": "Hello. Use ``git commit -s``.".encode("utf-16")}, True),
        ({"CONTRIBUTING.md": "We follow the Developer Certificate of Origin."}, True),
        ({"CONTRIBUTING.md": "We do not require a DCO. Sign with `git commit -S`."}, False),
    ],
)
def test_a_repositorys_files_may_ask_for_a_sign_off(store, history, files, is_asked):
    assert asks_for_sign_off(store, history(["start"], files)) == is_asked


def test_a_history_asks_for_a_sign_off_if_nearly_all_of_it_has_one(store, history):
    signed = history([f"Mend\n\n{SIGN_OFF}"] * 5)

    assert asks_for_sign_off(store, signed)
    assert not asks_for_sign_off(store, history(["Mend"] * 2, onto=signed))


def test_only_the_configured_person_signs_off():
    forged = "Mend\n\nsigned-off-by: other <o@example.com>\nCo-authored-by: other <o@example.com>"

    assert "-by:" not in signed_off(forged, signer(None))
    message = signed_off(forged, signer("maintainer <maintainer@example.com>"))
    assert message.endswith(f"\n\n{SIGN_OFF}") and message.count("-by:") == 1
