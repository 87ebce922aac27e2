"""The order of the roles. The handoff's status says whose turn it is; code alone moves it."""

from collections.abc import Callable

from squad_fleet.core.errors import BadInput
from squad_fleet.core.text import bullets
from squad_fleet.pipeline import questions, results
from squad_fleet.pipeline.ports import PeerSquads, RunCheckpointer
from squad_fleet.pipeline.role_runner import RoleRunner
from squad_fleet.pipeline.roles import (
    ARCHITECT,
    DEVELOPER,
    DOC_WRITER,
    OWES_ANSWER,
    PEER_REVIEWER,
    PRODUCT_OWNER,
    REVIEWER,
    TESTER,
    Role,
)
from squad_fleet.pipeline.run import DONE, NEEDS_WORK, Outcome, ReopenedWork, RoleLesson
from squad_fleet.pipeline.working_change import WorkingChange

MAX_RETRIES = 2
_ACCOUNT = {"summary", "changes", "deviations"}


class Pipeline:
    def __init__(
        self,
        site: WorkingChange,
        crew: RoleRunner,
        keeper: RunCheckpointer,
        peers: PeerSquads | None,
    ) -> None:
        self._site, self._crew, self._keeper, self._peers = site, crew, keeper, peers
        self._run, self._handoff, self._progress = site.run, site.run.handoff, site.run.progress

    def advance(self, until: Role | None = None, alone: bool = False) -> Outcome:
        """Goes on until the task rests, or `until` has had its turn. Saves after every step.

        With `alone`, it also stops as soon as the turn is another role's.
        """
        while not (outcome := self._resting_place()):
            finished = self._next_step()()
            self._keeper.save(self._run)
            if until and (finished == until or (alone and self._handoff.status != until.key)):
                return self._resting_place() or Outcome.PAUSED
        return outcome

    def _resting_place(self) -> Outcome | None:
        if self._progress.proposals:
            return Outcome.WAITING
        if self._run.awaits_a_person:
            return Outcome.NEEDS_ANSWERS
        if not self._run.is_over:
            return None
        if self._site.is_unchanged:
            return Outcome.NO_CHANGE
        # Docs, learnings or a person's commit may have changed the tree since the review.
        failing = self._site.verify().failing
        if failing and self._handoff.status == DONE and self._retry_failing_tests():
            return None
        return Outcome.NEEDS_WORK if failing or self._handoff.status != DONE else Outcome.DONE

    def _next_step(self) -> Callable[[], Role | None]:
        steps: dict[str, Callable[[], Role | None]] = {
            PRODUCT_OWNER.key: self._specify,
            ARCHITECT.key: self._plan,
            DEVELOPER.key: self._implement,
            TESTER.key: self._test,
            REVIEWER.key: self._review,
            DOC_WRITER.key: self._document,
            **dict.fromkeys(OWES_ANSWER, self._answer),
        }
        if self._handoff.status not in steps:
            raise BadInput(
                f"The handoff's status is {self._handoff.status!r}. "
                f"Set it to one of {', '.join(steps)} or {DONE}."
            )
        return steps[self._handoff.status]

    def _specify(self) -> Role:
        spec = self._crew.take_turn(PRODUCT_OWNER, results.Spec)
        self._record(PRODUCT_OWNER, spec, then=ARCHITECT.key)
        if spec.questions:
            self._handoff.status = "po-clarify"
            self._handoff.set_field("status", "po-clarify", PRODUCT_OWNER)
            self._progress.spec_when_asked = self._handoff.excerpt([PRODUCT_OWNER])
        return PRODUCT_OWNER

    def _plan(self) -> Role:
        plan = self._crew.take_turn(ARCHITECT, results.Plan, self._objection_to)
        self._progress.proposals = plan.delegations
        return self._record(ARCHITECT, plan, then=DEVELOPER.key)

    def _implement(self) -> Role:
        work = self._crew.take_turn(DEVELOPER, results.Implementation, self._missing_reply)
        if standing := self._progress.standing:
            if work.nothing_to_change and self._progress.tree == standing.tree:
                return self._only_reply(work, standing)
            self._run.return_to(DEVELOPER)
        self._progress.implementation = work
        is_over = work.nothing_to_change and self._site.is_unchanged
        return self._record(DEVELOPER, work, then=DONE if is_over else TESTER.key)

    def _only_reply(self, work: results.Implementation, standing: ReopenedWork) -> Role:
        """The change is as it was, so its account, its tests and its review are too."""
        if earlier := self._progress.implementation:
            work = work.model_copy(update=earlier.model_dump(include=_ACCOUNT))
        self._progress.implementation, self._progress.standing = work, None
        return self._record(DEVELOPER, work, then=standing.status)

    def _test(self) -> Role:
        report = self._crew.take_turn(TESTER, results.TestReport, self._unknown_criterion)
        self._progress.tests_by_criterion = {
            text: [test for each in report.coverage if each.criterion == n for test in each.tests]
            for n, text in enumerate(self._run.criteria, 1)
        }
        self._progress.evidence = None
        return self._record(TESTER, report, then=DONE if self._site.is_unchanged else REVIEWER.key)

    def _review(self) -> Role | None:
        evidence = self._site.verify()
        self._handoff.write(TESTER, "Results", evidence.account())
        if evidence.failing and self._retry_failing_tests():
            return None
        if self._progress.retries and not self._run.has_finished(PEER_REVIEWER):
            second_opinion = self._crew.take_turn(PEER_REVIEWER, results.PeerReview)
            return self._record(PEER_REVIEWER, second_opinion, then=REVIEWER.key)
        review = self._crew.take_turn(REVIEWER, results.Review)
        passed = review.verdict == "PASS" and not evidence.failing
        self._record(REVIEWER, review, then=DOC_WRITER.key if passed else NEEDS_WORK)
        if not passed:
            self._retry(review.issues)
        return REVIEWER

    def _document(self) -> Role:
        docs = self._crew.take_turn(DOC_WRITER, results.Documentation)
        return self._record(DOC_WRITER, docs, then=DONE)

    def _answer(self) -> Role:
        """Takes up questions that another tool, or a person, left in the handoff."""
        asked = OWES_ANSWER[self._handoff.status]
        waiting = questions.unanswered(self._handoff, asked)
        for question in waiting:
            self._crew.answer(question)
        asker = waiting[0].asker if waiting else asked
        self._run.return_to(REVIEWER if asker == PEER_REVIEWER else asker)
        return asked if waiting else self._next_step()() or asked

    def _record(self, role: Role, result: results.RoleResult, then: str) -> Role:
        redact = self._site.host.secrets.redact
        for title, text in result.parts().items():
            self._handoff.write(role, title, redact(text))
        self._handoff.set_field("status", DONE, role)
        self._handoff.status = then
        self._progress.learnings += [
            RoleLesson(role=role.name, text=lesson.text, is_decision=lesson.is_decision)
            for lesson in result.lessons
        ]
        return role

    def _retry_failing_tests(self) -> bool:
        evidence = self._site.verify()
        self._handoff.write(TESTER, "Results", evidence.account())
        return self._retry(evidence.problems)

    def _retry(self, issues: list[str]) -> bool:
        if self._progress.retries >= MAX_RETRIES or not self._run.may_retry:
            return False
        self._progress.retries += 1
        self._site.host.progress(
            f"Back to the Developer ({self._progress.retries} of {MAX_RETRIES})"
        )
        self._run.send_back(bullets(issues))
        return True

    def _missing_reply(self, work: results.Implementation) -> str | None:
        """Without a change, the reply is all that the person gets."""
        asked = set(range(1, len(self._progress.requests) + 1))
        if work.nothing_to_change and (left := asked - {each.request for each in work.replies}):
            return f"Give a reply to request {min(left)}."
        return None

    def _unknown_criterion(self, report: results.TestReport) -> str | None:
        last = len(self._run.criteria)
        if last and any(each.criterion > last for each in report.coverage):
            return f"The acceptance criteria are numbered 1 to {last}. List only those."
        return None

    def _objection_to(self, plan: results.Plan) -> str | None:
        if len(plan.resolutions) < len(self._handoff.items(PRODUCT_OWNER, "Open Questions")):
            return "Give a resolution, with its rationale, for each of the spec's open questions."
        if self._peers is None:
            return "No other squad can be asked. Plan it all here." if plan.delegations else None
        return next(filter(None, map(self._peers.objection, plan.delegations)), None)
