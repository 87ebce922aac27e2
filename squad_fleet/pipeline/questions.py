"""Questions between roles, and to a person, as the handoff records them."""

import re
from dataclasses import dataclass

from squad_fleet.core.text import bullets
from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.roles import PRODUCT_OWNER, Role, roles_from

_NUMBERED = re.compile(r"Q(\d+) *: *(.*)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class RoleQuestion:
    """A numbered question from one role to an earlier one."""

    asker: Role
    asked: Role
    number: int
    text: str


def ask(handoff: Handoff, asker: Role, asked: Role, text: str) -> RoleQuestion:
    """Record a question in the asker's section, under the next free number."""
    number = 1 + max((known.number for known in _asked_of(handoff, asker, asked)), default=0)
    handoff.append(asker, f"Questions for {asked.short}", bullets([f"Q{number}: {text}"]))
    return RoleQuestion(asker, asked, number, text)


def answer(handoff: Handoff, question: RoleQuestion, text: str) -> None:
    """Record the answer in the section of the role that was asked."""
    line = f'Q{question.number} from {question.asker.short}: "{question.text}" → "{text}"'
    handoff.append(question.asked, "Answers", bullets([line]))


def unanswered(handoff: Handoff, asked: Role) -> list[RoleQuestion]:
    """List the questions of later roles that this one has not answered yet."""
    answers = handoff.read(asked, "Answers")
    return [
        question
        for asker in roles_from(asked)[1:]
        for question in _asked_of(handoff, asker, asked)
        if not re.search(rf"Q{question.number} from {asker.short}", answers, re.IGNORECASE)
    ]


def for_a_person(handoff: Handoff) -> list[str]:
    """List the Product Owner's open questions, which only a person can answer."""
    return [question.text for question in _asked_of(handoff, PRODUCT_OWNER, PRODUCT_OWNER)]


def clarify(handoff: Handoff, reply: str) -> None:
    """Record a person's one reply to all the questions that were open, and close them."""
    asked = " ".join(for_a_person(handoff))
    record = f'Q: "{asked}" → A: "{reply}"' if asked else reply
    handoff.append(PRODUCT_OWNER, "User Clarifications", "- " + record.replace("\n", "\n  "))
    handoff.write(PRODUCT_OWNER, "Questions for PO", "")


def take_replies(handoff: Handoff, replies: dict[str, str]) -> None:
    """Record a person's replies, given by question, and close the questions if there are any."""
    if replies:
        records = (f'Q: "{question}" → A: "{reply}"' for question, reply in replies.items())
        handoff.append(PRODUCT_OWNER, "User Clarifications", bullets(records))
        handoff.write(PRODUCT_OWNER, "Questions for PO", "")


def _asked_of(handoff: Handoff, asker: Role, asked: Role) -> list[RoleQuestion]:
    found = []
    for place, item in enumerate(handoff.items(asker, f"Questions for {asked.short}"), 1):
        numbered = _NUMBERED.match(item)
        number, text = (int(numbered[1]), numbered[2]) if numbered else (place, item)
        found.append(RoleQuestion(asker, asked, number, text))
    return found
