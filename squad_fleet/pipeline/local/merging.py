"""Joins what a role added to a handoff with what a person changed in it meanwhile."""

from squad_fleet.pipeline.handoff import Handoff
from squad_fleet.pipeline.roles import ALL_ROLES


def merge_handoffs(before: str, ours: str, theirs: str) -> str:
    """Where both changed the same thing, the person's version stands."""
    if theirs in (before, ours):
        return ours
    old, new, result = Handoff(before), Handoff(ours), Handoff(theirs)
    for section in (None, *ALL_ROLES):
        was, now = old.field("status", section), new.field("status", section)
        if now != was and result.field("status", section) == was:
            result.set_field("status", now, section)
    for role in ALL_ROLES:
        for title in new.titles(role):
            edited = result.read(role, title)
            if (
                text := _merge_part(old.read(role, title), new.read(role, title), edited)
            ) != edited:
                result.write(role, title, text)
    return str(result)


def _merge_part(before: str, ours: str, theirs: str) -> str:
    if theirs == before:
        return ours
    added = ours.removeprefix(before).strip("\n") if ours.startswith(before) else ""
    return theirs if added in theirs else f"{theirs}\n{added}"
