"""The diagnostic log behind `--verbose` and `RUNNER_DEBUG`.

Modules write to `logging.getLogger(__name__)` at the debug level. This one imports `logging` late,
since most commands never need it and it would slow their start.
"""

import contextlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from squad_fleet.core.host import Host

if TYPE_CHECKING:
    from logging import LogRecord

_LOGGER = "squad_fleet"
_WORD_WITH_SLASH = re.compile(r"(?<!\S)(?=\S*/)\S+")


class suppressed(contextlib.suppress):  # noqa: TID251
    """Like `contextlib.suppress`, but logs the error and why it is safe to go on."""

    def __init__(self, *errors: type[BaseException], because: str) -> None:
        super().__init__(*errors)
        self._because = because

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> bool:
        if ignored := super().__exit__(kind, error, traceback):
            import logging

            # The repr of a UnicodeError holds all the text, which may be a response's body.
            shown = str(error) if isinstance(error, UnicodeError) else error
            logging.getLogger(_LOGGER).debug("Ignored %r: %s", shown, self._because, stacklevel=2)
        return bool(ignored)


@contextlib.contextmanager
def logging_to_stderr(host: Host) -> Iterator[None]:
    """Show our own log, without secrets. Those of libraries stay off: they hold headers."""
    import logging

    class StderrHandler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if host.env.get("GITHUB_ACTIONS"):
                _hide_other_repos(record, host)
            host.progress(self.format(record))

    handler, logger = StderrHandler(), logging.getLogger(_LOGGER)
    handler.setFormatter(logging.Formatter("[%(module)s:%(lineno)d] %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    logger.propagate = False  # a handler that a library installs would not redact
    try:
        yield
    finally:
        logger.propagate = True
        logger.setLevel(logging.NOTSET)
        logger.removeHandler(handler)


def is_verbose() -> bool:
    """Tell whether our own log is being shown."""
    import logging

    return logging.getLogger(_LOGGER).level == logging.DEBUG


def _hide_other_repos(record: "LogRecord", host: Host) -> None:
    """Hide whatever could name another repository: it may be private, and a job's log public."""
    # An error may quote GitHub or name a squad, with no slash to give it away.
    record.args = tuple(
        type(it).__name__ if isinstance(it, BaseException) else it for it in record.args or ()
    )
    own = re.escape(host.env.get("GITHUB_REPOSITORY") or "?")
    harmless = re.compile(rf"\W*(?:refs/|/graphql\b|(?:/repos/)?{own}(?![\w.-]))", re.IGNORECASE)
    text = host.secrets.redact(record.getMessage())
    text = _WORD_WITH_SLASH.sub(lambda it: it[0] if harmless.match(it[0]) else "[hidden]", text)
    record.msg, record.args = text, ()
