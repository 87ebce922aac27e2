import pytest


@pytest.fixture
def run(squad, issue):
    def run(*options, expect="done", **host):
        result = squad("run", "--issue", issue.number, "--json", *options, **host)
        assert result.stdout and result.json["outcome"] == expect, result.stderr
        return result

    return run


@pytest.fixture
def relabel(issue, clock):
    def relabel(**who):
        clock.sleep(60)
        issue.label("squad-ready", **who)
        clock.sleep(60)

    return relabel
