"""Tells Slack channels of requests and notices."""

from collections.abc import Mapping
from dataclasses import dataclass

from squad_fleet.core import escape
from squad_fleet.core.host import Host
from squad_fleet.core.retry import TransientError, retrying
from squad_fleet.governance.definitions.model import Squad
from squad_fleet.governance.settings import SlackSettings


@dataclass(frozen=True)
class SlackNotifier:
    """The Slack channels of some squads, as their policies and the config name them.

    They are told through incoming webhooks, and never see an action's content.
    """

    host: Host
    settings: SlackSettings
    squads: list[Squad]

    def notify(self, news: str, url: str = "", *, ping: bool = False) -> bool:
        """Post to each channel, and return whether any got it. A failure is only reported."""
        text = escape.slack(escape.one_line(self.host.secrets.redact(news)))
        link = f"\n<{escape.slack(url)}>" if url else ""
        delivered = False
        for variable, names in self._audiences().items():
            mentions = map(self._mention, names if ping else [])
            delivered |= self._post(variable, " ".join([*mentions, text]) + link)
        return delivered

    def _audiences(self) -> dict[str, list[str]]:
        """Return the names to ping, by the variable that holds the webhook."""
        audiences: dict[str, list[str]] = {}
        for squad in self.squads:
            channel = (squad.policy and squad.policy.channel) or squad.channel or ""
            if squad.policy and (variable := _look_up(self.settings.webhooks, channel)):
                names = [*audiences.get(variable, []), *squad.policy.notify]
                audiences[variable] = list(dict.fromkeys(names))
        return audiences

    def _mention(self, name: str) -> str:
        if not (found := _look_up(self.settings.users, name)):
            return escape.slack(escape.one_line(name))
        return f"<!subteam^{found}>" if found.startswith("S") else f"<@{found}>"

    def _post(self, variable: str, text: str) -> bool:
        webhook = self.host.env.get(variable, "").strip()
        self.host.secrets.add(f"the value of {variable}", webhook)
        try:
            cause = retrying(lambda: _send(webhook, text), self.host.clock, attempts=3)
        except TransientError as error:
            cause = str(error)
        if cause:
            self.host.progress(f"Slack was not told: the webhook in {variable} {cause}.")
        return not cause


def _send(webhook: str, text: str) -> str | None:
    """Post the text, and return what went wrong without the address, which is a secret."""
    import httpx

    if not webhook:
        return "is not set"
    try:
        answer = httpx.post(webhook, json={"text": text, "unfurl_links": False}, timeout=10)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol):
        return "is not an address"
    except httpx.HTTPError as error:
        raise TransientError("did not answer") from error
    if answer.status_code == 429 or answer.is_server_error:
        raise TransientError(f"answered {answer.status_code}")
    return None if answer.is_success else f"answered {answer.status_code}"


def _look_up(table: Mapping[str, str], name: str) -> str | None:
    def bare(name: str) -> str:
        return name.strip().lstrip("#@").casefold()

    return next((value for known, value in table.items() if bare(known) == bare(name)), None)
