"""Sends a delegation, skill or decision to another squad, once a person has approved it."""

from collections.abc import Mapping

from squad_fleet.core.errors import BadInput
from squad_fleet.core.models import validate
from squad_fleet.core.parsers import parse_json
from squad_fleet.fleet.delegation.notices import Notice
from squad_fleet.fleet.delegation.request import Request
from squad_fleet.fleet.delegation.sharing import Offer
from squad_fleet.services.context import Session
from squad_fleet.services.decisions import decide
from squad_fleet.services.fleet import delegator, offer_skill


def send_approved(session: Session, saved: Mapping[str, str]) -> None:
    name = "The approved order"
    order = parse_json(saved["order"], name)
    if saved["fleet"] == Request.command:
        request = validate(Request, order, name)
        delegator(session, request.orgs, via_hq=request.via_hq).delegate(request)
    elif saved["fleet"] == Offer.command:
        offer_skill(session, validate(Offer, order, name))
    elif saved["fleet"] == Notice.command:
        decide(session, validate(Notice, order, name)).raise_failures()
    else:
        raise BadInput(f"{name} is from a newer release. Upgrade squad-fleet.")
