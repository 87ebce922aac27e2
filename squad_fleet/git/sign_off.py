"""The `Signed-off-by` line, by which a person certifies a commit."""

import re

from squad_fleet.git.checkout import Identity

_SIGN_OFF = re.compile(r"^Signed-off-by: .+ <.+>$", re.IGNORECASE | re.MULTILINE)
_CREDIT = re.compile(r"\b((?:signed-off|co-authored|reviewed|acked|tested)-by)\s*:+", re.IGNORECASE)


def signer(setting: str | None) -> Identity | None:
    """Read the config's `Name <address>`."""
    name, _, address = (setting or "").removesuffix(">").rpartition("<")
    return Identity(name.strip(), address) if address else None


def signed_off(message: str, by: Identity | None) -> str:
    """End the message with the sign-off of `by`, and undo any that a model wrote into it."""
    message = _CREDIT.sub(lambda found: found[1].replace("-", " "), message).strip()
    return f"{message}\n\nSigned-off-by: {by.name} <{by.email}>" if by else message


def has_sign_off(message: str) -> bool:
    """Tell whether anybody has signed the message off."""
    return bool(_SIGN_OFF.search(message))


def without_sign_off(message: str) -> str:
    """Return the message as it was before it was signed off."""
    return _SIGN_OFF.sub("", message).strip()
