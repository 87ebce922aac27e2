"""Fixtures that restore what a released version stored."""

import pytest

from tests.formats import samples


@pytest.fixture
def sampler(fake_github, squad):
    """Saves and restores all that the product has stored."""
    return samples.Sampler(fake_github, squad)


def pytest_generate_tests(metafunc):
    """Run a module's tests on its `SAMPLE` as every version wrote it."""
    if "version" in metafunc.fixturenames:
        versions = samples.versions_with(metafunc.module.SAMPLE)
        assert versions, "run script/formats"
        metafunc.parametrize("version", versions)


@pytest.fixture
def restored_repo(request, sampler, version):
    """The first repository of the module's sample, as `version` left it."""
    return sampler.restore(samples.read(version, request.module.SAMPLE))
