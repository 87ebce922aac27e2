import shutil
import signal

import pytest

from tests.support.automation import PULSE, only_reports, squad_files
from tests.support.polling import STATUS_FILE, comment_texts


def between_passes(monkeypatch, clock, *actions):
    """Does one action in each long pause, and then presses Ctrl-C."""
    sleep, waiting, pauses = clock.sleep, list(actions), []

    def pause(seconds):
        sleep(seconds)
        if seconds >= 60:
            pauses.append(seconds)
            if not waiting:
                raise KeyboardInterrupt
            waiting.pop(0)()

    monkeypatch.setattr(clock, "sleep", pause)
    return pauses


def test_watch_repeats_and_outlives_a_broken_config(delegated_pair, clock, monkeypatch):
    web, api = delegated_pair
    pauses = between_passes(
        monkeypatch,
        clock,
        lambda: web.configure(nonsense=1),
        lambda: (web.configure(), api.issues[0].close()),
    )
    result = web("watch", "--interval", "5")
    assert (result.status, pauses) == (0, [300] * 3)
    assert "fleet.nonsense" in result.stderr
    assert "Completed" in comment_texts(web.issues[0])[0]
    assert not (web.folder / STATUS_FILE).exists()


def test_watching_the_fleet_waits_for_a_rate_limit_to_end(
    fake_github, delegated_pair, clock, monkeypatch
):
    web, _ = delegated_pair
    fake_github.limits.set_remaining(web.env["GITHUB_TOKEN"], 0)
    pauses = between_passes(monkeypatch, clock, lambda: None)
    web("watch", "--fleet")
    assert pauses[0] > 3000 and pauses[1] == 600
    assert "Unknown" not in (web.folder / STATUS_FILE).read_text()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_watch_stops_cleanly_on_a_signal(squad, squads, stop):
    web = squads.add("web")
    with squad.start("watch", cwd=web.folder, env=web.env) as process:
        try:
            assert process.stderr.readline().startswith("Next poll at")
            process.send_signal(stop)
            assert (process.wait(20), process.stderr.read()) == (0, "Stopped.\n")
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["watch", "--interval", "soon"], {}, "--interval"),
        (["watch", "--interval", "0"], {}, "at least 10s"),
        (["watch"], {"GITHUB_TOKEN": "dummy-but-wrong"}, "rejects GITHUB_TOKEN"),
        (["poll"], {"GITHUB_REPOSITORY": ""}, "set GITHUB_REPOSITORY"),
        (["poll"], {"GITHUB_REPOSITORY": "acme/typo"}, "Check the name"),
    ],
)
def test_bad_input_gets_one_line(squads, arguments, env, cause):
    result = squads.add("web")(*arguments, env=env)
    (line,) = result.stderr.splitlines()
    assert result.status == 2 and cause in line


def test_a_watch_runs_the_routines_that_its_clone_has_not_pulled(
    squad, make_github_repo, model, clock, monkeypatch
):
    make_github_repo(squad_files([PULSE]))
    shutil.rmtree(squad.cwd / ".agents")
    only_reports(model)
    between_passes(monkeypatch, clock)
    assert squad("watch").status == 0
    assert model.finished == ["scanner"]
