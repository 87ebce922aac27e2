"""PyGithub: a client that we did not write."""

import github


def pygithub(api_url, token):
    """Return a client without pauses, and without retries, which would repeat a write."""
    return github.Github(
        base_url=api_url,
        auth=github.Auth.Token(token),
        retry=None,
        seconds_between_requests=0,
        seconds_between_writes=0,
    )
