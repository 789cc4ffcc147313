"""Whom a FHIR reference means, in one spelling that holds from message to message."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from streamsnip.messages import LONGEST_NAME
from streamsnip.stream.records import Cause, Rejected
from streamsnip_connectors.feeds.fhir.resources import Identifier, Reference, Referent, validated

Entries = Mapping[str, dict[str, Any]]
"""The entries that a reference may point at, by their `fullUrl`; a contained resource by `#id`."""

_TYPE_AND_ID = re.compile(r"(?:^|/)([A-Z][A-Za-z]{1,63}/[^/?]+)$")
_SEARCH = re.compile(r"(?:^|[?&])identifier=([^&]+)")
_LOCAL = ("urn:", "#")
_USES = {"official": 0, "usual": 1, "temp": 3, "old": 4}


def device_name(device: Reference, entries: Entries) -> str:
    """Empty if nothing names it lastingly."""
    device = _lasting(device, entries)
    return device.reference or device.identifier.value or device.display


def patient_name(subject: Reference, entries: Entries) -> str | None:
    lasting = _lasting(subject, entries)
    target, identifier = lasting.reference, lasting.identifier
    if 0 < len(target) <= LONGEST_NAME and "?" not in target:
        return target
    private = target or (identifier.value and f"{identifier.system}|{identifier.value}") or lasting.display
    if not private and subject.reference:
        raise Rejected(
            Cause.INVALID, "subject: a contained or bundled patient cannot be told from the next; add an identifier"
        )
    return hashlib.blake2b(private.encode(), digest_size=12).hexdigest() if private else None


def _lasting(given: Reference, entries: Entries) -> Reference:
    """Without the server, the version, and whatever holds only within this message."""
    target, identifier = given.reference, given.identifier
    if target.startswith(_LOCAL) and target in entries:
        target, own = _name_of(validated(Referent, entries[target]))
        identifier = own or identifier
    elif target.startswith("#"):
        target = ""
    if "?" in target and (sought := _sought(target)):
        target, identifier = "", sought
    target = target.partition("/_history/")[0]
    if relative := _TYPE_AND_ID.search(target):
        target = relative[1]
    return given.model_copy(update={"reference": target, "identifier": identifier})


def _name_of(entry: Referent) -> tuple[str, Identifier | None]:
    """A reference to the entry's resource on a server, or else its identifier."""
    resource, request = entry.resource, entry.request
    if request.method == "PUT" and request.url:
        return request.url, None
    usable = [identifier for identifier in resource.identifier if identifier.value]
    # In a fixed order, since a sender may list them in any.
    best = min(usable, key=lambda each: (_USES.get(each.use, 2), each.system, each.value), default=None)
    if identifier := _sought(request.if_none_exist) or best:
        return "", identifier
    # A server replaces the id of what is posted, and a contained resource's id is the message's own.
    if resource.id and request.method != "POST" and resource.id not in entry.full_url:
        return f"{resource.resource_type}/{resource.id}", None
    return "", None


def _sought(query: str) -> Identifier | None:
    if not (found := _SEARCH.search(query)):
        return None
    system, _, value = unquote(found[1]).rpartition("|")
    return Identifier(system=system, value=value) if value else None
