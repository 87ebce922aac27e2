"""The roles: who works on a task, in which order, and what each may read and do.

A new role is an entry in `ALL_ROLES`, a result type in `results.py` and a prompt that is named
after its key. It needs code in `Pipeline` only if its result changes the course of a run.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from pathlib import PurePosixPath
from typing import Generic, Literal

from typing_extensions import TypeVar

from squad_fleet.core.errors import BadInput
from squad_fleet.core.markdown import words
from squad_fleet.core.text import suggestion
from squad_fleet.pipeline import results
from squad_fleet.pipeline.results import RoleResult

ResultT = TypeVar("ResultT", bound=RoleResult, default=RoleResult, covariant=True)

PO_CLARIFY = "po-clarify"
"""The handoff's status while the spec has open questions, from a role or for a person."""

_DOC_SUFFIXES = {".md", ".mdx", ".markdown", ".rst", ".adoc", ".1"}
_DOC_NAMES = {"readme", "changelog", "changes", "history", "news"}


@dataclass(frozen=True)
class Role(Generic[ResultT]):
    """One member of the pipeline, with what it is given, may do and hands in."""

    name: str
    _: KW_ONLY
    key: str
    """The name of its prompt, and the handoff's status while it is this role's turn."""
    short: str
    """Its name in the handoff's questions and answers."""
    section: str
    """The heading of its section in the handoff."""
    result: type[ResultT]
    reads: tuple[str, ...] | None = None
    """The keys of the roles whose sections it is shown. By default, every shared section."""
    shares_section: bool = True
    """Whether roles see its section without naming it in `reads`."""
    sees: tuple[Literal["images", "squads", "evidence", "issues", "places", "changelog"], ...] = ()
    """What else it is shown: the task's images, the squads that accept work, the evidence from
    our own test run, the issues with which the work was sent back, the lines that earlier roles
    found to matter, or how the changelog is kept."""
    tools: tuple[Literal["ask", "install"], ...] = ("ask",)
    """The tools that it may use beyond those for the shell, the files, the tests and the checks."""
    may_write: Callable[[str], bool] | None = None
    """Tells, by path, which files it may change. Without it, its changes are thrown away."""
    clarify_status: str | None = None
    """The handoff's status while it owes an answer. Without one, it cannot be asked."""
    optional: bool = False
    """Whether it has a turn only when `Pipeline` calls it in."""

    @property
    def later_roles(self) -> "tuple[Role, ...]":
        """The roles that come after it, the optional ones included."""
        return ALL_ROLES[ALL_ROLES.index(self) + 1 :]

    @property
    def roles_to_ask(self) -> "list[Role]":
        """The earlier roles that answer questions."""
        return [role for role in ALL_ROLES[: ALL_ROLES.index(self)] if role.clarify_status]

    @property
    def roles_to_read(self) -> "list[Role]":
        """The roles whose sections of the handoff it is shown."""
        if self.reads is None:
            return [role for role in ALL_ROLES if role.shares_section]
        return [role for role in ALL_ROLES if role.key in self.reads]


def any_file(path: str) -> bool:
    """Accept every path, for a role that may change whatever it needs to."""
    return True


def is_documentation(path: str) -> bool:
    """Tell from its path whether a file is documentation."""
    file = PurePosixPath(path.lower())
    if file.suffix in {"", ".txt"}:
        return file.stem in _DOC_NAMES or (file.suffix == ".txt" and "docs" in file.parts)
    return file.suffix in _DOC_SUFFIXES


PRODUCT_OWNER = Role(
    "Product Owner",
    key="po",
    short="PO",
    section="1. PO Spec",
    result=results.Spec,
    sees=("images", "squads"),
    clarify_status=PO_CLARIFY,
)
ARCHITECT = Role(
    "Architect",
    key="architect",
    short="Architect",
    section="2. Architect Plan",
    result=results.Plan,
    sees=("images", "squads", "issues", "places"),
    clarify_status="arch-clarify",
)
DEVELOPER = Role(
    "Developer",
    key="dev",
    short="Dev",
    section="3. Dev Implementation",
    result=results.Implementation,
    sees=("images", "issues", "places"),
    tools=("ask", "install"),
    may_write=any_file,
    clarify_status="dev-clarify",
)
TESTER = Role(
    "Tester",
    key="test",
    short="Tester",
    section="4. Test Report",
    result=results.TestReport,
    sees=("images", "issues", "places"),
    may_write=any_file,
    clarify_status="test-clarify",
)
PEER_REVIEWER = Role(
    "Peer Reviewer",
    key="peer",
    short="Peer",
    section="5. Peer Review (Optional)",
    result=results.PeerReview,
    reads=("po",),
    shares_section=False,
    sees=("images", "evidence"),
    tools=(),  # a second opinion stays independent of the other roles
    optional=True,
)
REVIEWER = Role(
    "Reviewer",
    key="review",
    short="Reviewer",
    section="6. Review",
    result=results.Review,
    reads=("po", "peer"),  # it judges the code, not its authors' accounts
    shares_section=False,
    sees=("images", "evidence", "issues", "places"),
)
DOC_WRITER = Role(
    "Doc Writer",
    key="doc",
    short="Doc",
    section="7. Doc",
    result=results.Documentation,
    shares_section=False,
    sees=("changelog",),
    may_write=is_documentation,  # nobody reviews after it
)

ALL_ROLES: tuple[Role, ...] = (
    PRODUCT_OWNER,
    ARCHITECT,
    DEVELOPER,
    TESTER,
    PEER_REVIEWER,
    REVIEWER,
    DOC_WRITER,
)
"""In the order of their turns, and of their sections in the handoff."""
SEQUENCE = tuple(role for role in ALL_ROLES if not role.optional)
"""The whole team, in the order of their turns."""
PathName = Literal["full", "short", "solo"]
PATHS: dict[PathName, tuple[Role, ...]] = {
    "full": SEQUENCE,
    "short": (PRODUCT_OWNER, DEVELOPER, REVIEWER),
    "solo": (DEVELOPER,),
}
"""Who works on a task. Without a Tester and a Doc Writer, the Developer writes tests and docs."""
OWES_ANSWER = {role.clarify_status: role for role in ALL_ROLES if role.clarify_status}
"""The roles that can be asked, by the handoff's status while they owe an answer."""
TURNS = {role.key: role for role in SEQUENCE} | OWES_ANSWER
"""Whose turn it is, by the handoff's status."""


def role_named(typed: str) -> Role:
    """Find the role that a user means by a name, a key or a short name. Raises BadInput."""
    for role in SEQUENCE:
        if words(typed) in {words(role.name), role.key, words(role.short)}:
            return role
    keys = [role.key for role in SEQUENCE]
    hint = suggestion(typed, keys) or f" Use one of {', '.join(keys)}."
    raise BadInput(f"There is no role {typed!r}.{hint}")
