"""Creates something exactly once, although GitHub has no idempotency keys."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from squad_fleet.github import markers, people
from squad_fleet.github.client import GitHub
from squad_fleet.github.errors import retry_while_unknown
from squad_fleet.github.markers import Marker
from squad_fleet.github.models import Post

PostT = TypeVar("PostT", bound=Post)


def exactly_one(
    github: GitHub,
    find: Callable[[], list[PostT]],
    create: Callable[[], PostT],
    discard: Callable[[PostT, PostT], None],
) -> tuple[PostT, bool]:
    """Find a post or create it, and return it and whether this call made it.

    After a lost answer it looks before it sends again. Jobs that race all keep the oldest copy, and
    call `discard(duplicate, oldest)` for the rest.
    """
    sent = False
    made: PostT | None = None

    def attempt() -> list[PostT]:
        nonlocal sent, made
        if found := find():
            return found
        sent = True
        made = create()
        return [made, *find()]  # a list can lag behind a write

    found = {post.id: post for post in retry_while_unknown(attempt, github.host.clock, pause=2)}
    oldest, *duplicates = sorted(found.values(), key=lambda post: post.id)
    for duplicate in duplicates:
        discard(duplicate, oldest)
    return oldest, sent and (made is None or made.id == oldest.id)


def our_posts(github: GitHub, repo: str, posts: Iterable[PostT], marker: Marker) -> list[PostT]:
    """Pick the posts that bear this marker's kind and key, and have a trusted author."""
    found = []
    for post in posts:
        if marker.marks(post.body) and people.is_trusted_author(github, repo, post.author):
            (markers.read(post.body) or marker).no_newer_than(marker.version)
            found.append(post)
    return found
