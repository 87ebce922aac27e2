from tests.support.shop import ROLES


def test_a_label_becomes_a_draft_with_outputs_and_a_summary(runner, shop, issue, roles, model):
    roles.rest()
    issue.label("bug")

    job, other = runner.drain()

    (pull,) = shop.pulls
    assert (job.status, job.outcome, job.outputs["pull-request-url"]) == (0, "done", pull.url)
    assert float(job.outputs["cost-usd"]) > 0
    assert f"[The draft pull request]({pull.url})" in job.summary
    assert (other.status, other.outcome) == (0, "skipped")
    assert model.finished == ROLES


def test_questions_are_not_red_and_only_a_writers_answer_resumes(runner, shop, issue, roles):
    runner.install(shop)
    roles.product_owner(questions=["Ask @maintainer: <img src=x> **which** total?"])
    roles.product_owner().rest()

    (asked,) = runner.drain()
    assert (asked.status, asked.outcome) == (0, "needs_answers")
    assert r"\<img src=x\> \*\*which\*\*" in asked.summary
    assert "@maintainer" not in asked.summary

    issue.comment("The grand total.", by="stranger")
    assert [job.outcome for job in runner.drain()] == ["skipped"]

    issue.comment("The grand total.")
    assert [job.outcome for job in runner.drain()] == ["dispatched", "done"]
