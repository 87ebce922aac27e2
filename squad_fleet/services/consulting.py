"""The use cases behind `squad ask`, `squad roadmap` and `squad review`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from squad_fleet.core.templates import prompt
from squad_fleet.git.local import last_pushed, working_tree
from squad_fleet.services.context import Context
from squad_fleet.services.memory import Consultation
from squad_fleet.team.consulting import questions
from squad_fleet.team.consulting.questions import SpecialistAnswer, TeamQuestion
from squad_fleet.team.consulting.review import TeamReview, review
from squad_fleet.team.consulting.specialists import SpecialistBriefing
from squad_fleet.team.roster import TeamPosition


@dataclass(frozen=True)
class TeamAnswers:
    agents: list[SpecialistAnswer]
    synthesis: SpecialistAnswer | None = None

    @property
    def all(self) -> list[SpecialistAnswer]:
        return [*self.agents, *filter(None, [self.synthesis])]


def who_would_answer(context: Context, question: TeamQuestion) -> list[SpecialistBriefing]:
    consultation = Consultation(context)
    return consultation.briefed(consultation.chosen_for(question.text), question.queries)


def ask(context: Context, question: TeamQuestion, synthesize: bool) -> TeamAnswers:
    consultation = Consultation(context)
    briefings = consultation.briefed(consultation.chosen_for(question.text), question.queries)
    with consultation.squads.equipped(briefings, "ask", "\n\n".join(question.queries)) as equipped:
        return _answers(consultation, "ask", equipped, question, synthesize)


def roadmap(context: Context, goal: str) -> TeamAnswers:
    consultation = Consultation(context)
    briefings = consultation.briefed(consultation.seated(*TeamPosition), [f"roadmap {goal}"])
    question = TeamQuestion(prompt("team", "roadmap", goal=goal))
    return _answers(consultation, "roadmap", briefings, question, synthesize=True)


def review_text(context: Context, kind: Literal["plan", "diff"], text: str) -> TeamReview:
    consultation = Consultation(context)
    tester, scribe = consultation.briefed(
        consultation.seated(TeamPosition.TESTER, TeamPosition.SCRIBE), [text]
    )
    with consultation.panel("review") as panel:
        return review(panel, tester, scribe, consultation.knowledge.decisions, kind, text)


def review_unpushed(context: Context) -> TeamReview | None:
    checkout, store = context.checkout, context.workspace.store
    diff = store.diff(last_pushed(checkout, store), working_tree(checkout, store))
    return review_text(context, "diff", diff) if diff else None


def _answers(
    consultation: Consultation,
    purpose: str,
    briefings: Sequence[SpecialistBriefing],
    question: TeamQuestion,
    synthesize: bool,
) -> TeamAnswers:
    decisions = consultation.knowledge.decisions
    leads = (
        consultation.briefed(consultation.seated(TeamPosition.LEAD), question.queries)
        if synthesize
        else []
    )
    with consultation.panel(purpose) as panel:
        answers = questions.ask(panel, briefings, question, decisions)
        if not leads or all(answer.error for answer in answers):
            return TeamAnswers(answers)
        record = [*decisions, *(entry for b in briefings for entry in b.specialist.history)]
        verdict = questions.reconcile(panel, leads[0], question, record, answers)
    # The Lead has the last word, so what the others would have decided is now advice.
    return TeamAnswers(answers if verdict.error else [one.as_advice() for one in answers], verdict)
