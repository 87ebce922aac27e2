"""Who works on a task, and what each of them may read and do."""

from dataclasses import dataclass

from squad_fleet.core.errors import BadInput
from squad_fleet.core.markdown import words
from squad_fleet.core.text import suggestion


@dataclass(frozen=True)
class Role:
    name: str
    key: str
    """Names the role's prompt, and is the handoff's status while it is this role's turn."""
    short: str
    """As the handoff's questions and answers spell it."""
    section: str
    writes: bool = False
    sees_images: bool = False
    judges: bool = False
    """Gets the spec, the diff and our evidence in place of the other roles' accounts."""


PRODUCT_OWNER = Role("Product Owner", "po", "PO", "1. PO Spec", sees_images=True)
ARCHITECT = Role("Architect", "architect", "Architect", "2. Architect Plan", sees_images=True)
DEVELOPER = Role("Developer", "dev", "Dev", "3. Dev Implementation", writes=True, sees_images=True)
TESTER = Role("Tester", "test", "Tester", "4. Test Report", writes=True)
PEER_REVIEWER = Role("Peer Reviewer", "peer", "Peer", "5. Peer Review (Optional)", judges=True)
REVIEWER = Role("Reviewer", "review", "Reviewer", "6. Review", judges=True)
DOC_WRITER = Role("Doc Writer", "doc", "Doc", "7. Doc", writes=True)

SEQUENCE = (PRODUCT_OWNER, ARCHITECT, DEVELOPER, TESTER, REVIEWER, DOC_WRITER)
ALL_ROLES = (*SEQUENCE[:4], PEER_REVIEWER, *SEQUENCE[4:])

# The handoff's status while one of these roles owes an answer.
OWES_ANSWER = {
    "po-clarify": PRODUCT_OWNER,
    "arch-clarify": ARCHITECT,
    "dev-clarify": DEVELOPER,
    "test-clarify": TESTER,
}


def can_ask(role: Role) -> list[Role]:
    """The earlier roles that answer questions. A peer review stays independent of them all."""
    earlier = ALL_ROLES[: ALL_ROLES.index(role)] if role != PEER_REVIEWER else ()
    return [other for other in earlier if other in OWES_ANSWER.values()]


def role_named(typed: str) -> Role:
    for role in SEQUENCE:
        if words(typed) in {words(role.name), role.key, words(role.short)}:
            return role
    keys = [role.key for role in SEQUENCE]
    hint = suggestion(typed, keys) or f" Use one of {', '.join(keys)}."
    raise BadInput(f"There is no role {typed!r}.{hint}")
