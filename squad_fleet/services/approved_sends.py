"""Sends a delegation, skill or decision to another squad, once a person has approved it."""

from collections.abc import Mapping

from squad_fleet.core.errors import BadInput
from squad_fleet.core.models import validate
from squad_fleet.core.parsers import parse_json
from squad_fleet.fleet.delegation.notices import DecisionNotice
from squad_fleet.fleet.delegation.request import DelegationRequest
from squad_fleet.fleet.delegation.sharing import SkillOffer
from squad_fleet.services.context import Context
from squad_fleet.services.decisions import decide
from squad_fleet.services.fleet import delegator_for, offer_skill


def send_approved(session: Context, saved: Mapping[str, str]) -> None:
    name = "The approved order"
    order = parse_json(saved["order"], name)
    if saved["fleet"] == DelegationRequest.command:
        request = validate(DelegationRequest, order, name)
        delegator_for(session, request.orgs, via_hq=request.via_hq).delegate(request)
    elif saved["fleet"] == SkillOffer.command:
        offer_skill(session, validate(SkillOffer, order, name))
    elif saved["fleet"] == DecisionNotice.command:
        decide(session, validate(DecisionNotice, order, name)).raise_failures()
    else:
        raise BadInput(f"{name} is from a newer release. Upgrade squad-fleet.")
