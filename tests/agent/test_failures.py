import pytest

from squad_fleet.core.errors import SquadError
from squad_fleet.core.images import Image
from squad_fleet.testing.model.steps import (
    context_full,
    cut,
    hangup,
    http_error,
    overloaded,
    refusal,
    stopping,
    truncated,
)
from tests.support.sample_role import DONE, PNG, note, run_role

HALF = note("half")


@pytest.mark.parametrize(
    "fault",
    [cut(HALF), cut(HALF, cleanly=False), overloaded(HALF), hangup()]
    + [http_error(status) for status in (408, 429, 500, 529)],
)
def test_a_passing_failure_is_retried_and_its_call_never_runs(agent, model, fault):
    notes = []
    model.script("Developer", fault, note("a"), fault, DONE)

    assert run_role(agent, notes=notes) == "done"

    assert notes == ["a"]
    assert model.requests[2].body == model.requests[3].body


@pytest.mark.parametrize("fault", [truncated(HALF), stopping(HALF, "schema_enforcement_failed")])
def test_a_reply_that_is_cut_off_or_malformed_is_discarded(agent, model, fault):
    notes = []
    model.script("Developer", fault, note("a"), DONE)
    run_role(agent, notes=notes)
    assert notes == ["a"]
    assert "none of its tool calls ran" in model.requests[1].last_output


@pytest.mark.parametrize(
    "dead_end",
    [
        stopping(HALF, "refusal"),
        stopping(HALF, "model_context_window_exceeded"),
        http_error(400, "prompt is too long: 1000001 tokens > 1000000 maximum"),
        http_error(413),
    ],
)
def test_a_dead_end_continues_in_a_fresh_context_that_knows_what_was_done(agent, model, dead_end):
    notes = []
    model.script("Developer", note("the first step"), dead_end)
    model.script("Developer", DONE)

    assert run_role(agent, notes=notes) == "done"

    fresh = model.requests[-1]
    assert notes == ["the first step"]
    assert len(fresh.messages) == 1
    assert fresh.task.startswith("Fix it.")
    assert "- note: the first step" in fresh.task


@pytest.mark.parametrize(("dead_end", "advice"), [(refusal(), "Reword"), (context_full(), "Split")])
def test_the_third_dead_end_is_the_last(agent, model, dead_end, advice):
    model.script("Developer", dead_end)
    with pytest.raises(SquadError, match=advice):
        run_role(agent)
    assert len(model.requests) == 3


@pytest.mark.parametrize("failure", [http_error(400, "Could not process image"), http_error(413)])
def test_images_that_the_api_refuses_are_left_out_with_a_note(agent, model, failure):
    progress = []
    model.script("Developer", lambda request: failure if request.images else DONE)

    assert run_role(agent, images=[Image.of(PNG)], progress=progress.append) == "done"

    assert "1 image had to be left out" in model.requests[-1].task
    assert progress[0].endswith("the images are left out")


def test_a_broken_stream_is_paid_for(agent, model):
    model.script("Developer", cut(note("word " * 400)), DONE)
    run_role(agent)
    usage = agent.meter.usage
    assert usage.calls == 2
    assert usage.tokens.total >= sum(sum(request.usage.values()) for request in model.requests)


def test_the_time_that_a_rate_limit_names_is_waited(agent, model, clock):
    start = clock.now()
    model.script("Developer", http_error(429, retry_after=42), DONE)
    run_role(agent)
    assert (clock.now() - start).total_seconds() == 42


@pytest.mark.parametrize(
    ("failure", "attempts", "fix"),
    [
        (http_error(400, "Needs 30-day\ndata retention."), 1, "data retention). Check `model`"),
        (http_error(400, "Your credit balance is too low"), 1, "Add credit"),
        (http_error(401), 1, "Check ANTHROPIC_API_KEY"),
        (http_error(402), 1, "Add credit"),
        (http_error(403), 1, "choose another `model`"),
        (http_error(404), 1, "claude-sonnet-5-6 cannot be used"),
        (http_error(429, retry_after=86_400), 1, "again later"),
        (http_error(529), 7, "again later"),
        (hangup(), 7, "Check the network"),
    ],
)
def test_a_lasting_failure_is_one_line_that_names_the_fix(agent, model, failure, attempts, fix):
    model.script("Developer", *[failure] * 10)

    with pytest.raises(SquadError) as raised:
        run_role(agent)

    assert fix in str(raised.value)
    assert "\n" not in str(raised.value)
    assert len(model.requests) == attempts
    assert agent.meter.usage.dollars == 0
