"""HL7's times: `20270102100000.250+0100`, also without the dot or the zone."""

import re
from datetime import datetime, timedelta, timezone, tzinfo

from streamsnip.stream.records import Cause, Rejected
from streamsnip.stream.times import SECOND, to_micros

# The library's reader takes the milliseconds of a time with no dot for seconds, and -0030 for +0030.
_TIME = re.compile(r"(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(?:([0-5]\d|60)\.?(\d{0,9}))?([+-]\d\d:?[0-5]\d|Z)?", re.ASCII)


def zone_in(text: str) -> tzinfo | None:
    found = _TIME.fullmatch(text)
    if not found or not found[8]:
        return None
    digits = found[8][1:].replace(":", "") or "0000"
    offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:]))
    return timezone(-offset if found[8][0] == "-" else offset) if offset.days == 0 else None


def micros_of(text: str, usual_zone: tzinfo | None, place: str) -> int:
    unreadable = Rejected(Cause.INVALID, f"{place} must be a time like 20270102100000.250+0100")
    if not (found := _TIME.fullmatch(text)):
        raise unreadable
    zone = zone_in(text) if found[8] else usual_zone
    if zone is None:
        advice = f"neither {place} nor MSH-7 has a time zone; set feed.hl7.timezone, like Europe/London"
        raise unreadable if found[8] else Rejected(Cause.INVALID, advice)
    year, month, day, hour, minute = map(int, found.groups()[:5])
    try:
        micros = to_micros(datetime(year, month, day, hour, minute, tzinfo=zone))
    except ValueError:
        raise unreadable from None
    return micros + round(float(f"{found[6] or 0}.{found[7] or 0}") * SECOND)
