"""The samples, rate and unit of one OBX: what the sender states, and else what the settings do."""

import math
import re
from decimal import Decimal

import numpy as np

from streamsnip.basics.arrays import Samples
from streamsnip.stream.records import Cause, Rejected
from streamsnip_connectors.feeds.hl7v2.messages import Hl7Message
from streamsnip_connectors.feeds.hl7v2.observations import Obx
from streamsnip_connectors.feeds.hl7v2.units import scale_in, unit_in
from streamsnip_connectors.feeds.parts import UCUM_SECONDS, rate_from, scaled
from streamsnip_connectors.feeds.settings import Hl7Channel

RATE_IN_NAME = re.compile(r"@(\d{1,9}(?:\.\d{1,20})?)$", re.ASCII)

# Makers give these different codes, but the same names.
_RATES = ("MDC_ATTR_SAMP_RATE", "MDC_ATTR_SAMPLE_RATE")
_PERIODS = ("MDC_ATTR_TIME_PD_SAMP",)
_RESOLUTIONS = ("MDC_ATTR_NU_MSMT_RES", "MDC_ATTR_SA_MSMT_RES")
_ENCODINGS = ("MDC_ATTR_WAV_ENCODING",)
_NO_RESULT = ("X", "D", "W")  # OBX-11: none could be had, deleted, and wrong.
_NOT_MEASURED = {"INV", "NAV", "DEMO", "TEST"}  # OBX-8: invalid, not available, and made up by the device.
_DECIMAL = re.compile(r"[+-]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][+-]?\d{1,2})?", re.ASCII)


def stated_rate(message: Hl7Message, obx: Obx) -> float | None:
    if attribute := _attribute(obx, _RATES):
        return rate_from(1 / (_number(attribute) or math.inf))
    if attribute := _attribute(obx, _PERIODS):
        if (unit := UCUM_SECONDS.get(_unit(message, attribute))) is None:
            raise Rejected(Cause.INVALID, f"the unit of {attribute.name} must be one of {', '.join(UCUM_SECONDS)}")
        period = _number(attribute)
        rate = rate_from(period * unit)
        # 3.333333 ms is 300 Hz, to all the digits that it gives.
        _, digits, exponent = Decimal(attribute.fields[5]).as_tuple()
        rounded = len(digits) > 2 and rate > 1 and abs(1 / round(rate) / unit - period) <= 10.0 ** int(exponent) / 2
        return float(round(rate)) if rounded and int(exponent) < 0 else rate
    in_name = RATE_IN_NAME.search(obx.name)
    return rate_from(1 / (float(in_name[1]) or math.inf)) if in_name else None


def values_and_unit(message: Hl7Message, obx: Obx, facts: Hl7Channel, waveform: bool) -> tuple[Samples, str]:
    if (encoding := _attribute(obx, _ENCODINGS)) and _number(encoding):
        raise Rejected(Cause.INVALID, f"{encoding.name}: only 0, signed decimals, is read")
    counts = _counts(message, obx)
    marks = [each for each in obx.attributes if each.name.upper().startswith("MDC_EVT_") and each.fields[2] == "NM"]
    for invalid in {*facts.invalid, *(_number(mark) for mark in marks if mark.fields[5])}:
        counts[counts == invalid] = np.nan
    if obx.fields[11] in _NO_RESULT or not _NOT_MEASURED.isdisjoint(obx.fields[8].split(message.repeat_mark)):
        counts[:] = np.nan
    unit = _unit(message, obx)
    if not waveform:  # A numeric's resolution is its precision, not a factor.
        return scaled(counts, 1, 0, "OBX-5"), unit
    resolution = _attribute(obx, _RESOLUTIONS)
    factor, unit = scale_in((resolution and _unit(message, resolution)) or unit)
    if resolution:
        factor *= _number(resolution)
    elif factor == 1:
        factor = facts.scale or 1
    if factor == 0:
        raise Rejected(Cause.INVALID, "its resolution is 0")
    return scaled(counts, factor, 0, "OBX-5"), unit


def _counts(message: Hl7Message, obx: Obx) -> Samples:
    words = obx.fields[5].split(message.component_mark)
    if "" in words or '""' in words:
        words = ["nan" if word in ("", '""') else word for word in words]
    try:
        counts = np.array(words, np.float64)
    except ValueError:
        counts = np.array([np.inf])
    if np.isinf(counts).any() or (len(counts) > 1 and not obx.is_waveform):
        expected = f"decimals with {message.component_mark} between them" if obx.is_waveform else "a decimal"
        raise Rejected(Cause.INVALID, f"OBX-5 must be {expected}")
    return counts


def _attribute(obx: Obx, names: tuple[str, ...]) -> Obx | None:
    return next((each for each in obx.attributes if each.name.upper() in names and each.fields[5]), None)


def _number(attribute: Obx) -> float:
    if not _DECIMAL.fullmatch(attribute.fields[5]):
        raise Rejected(Cause.INVALID, f"{attribute.name[:60]} must be a decimal")
    return float(attribute.fields[5])


def _unit(message: Hl7Message, obx: Obx) -> str:
    return unit_in(*message.components(obx.fields[6], 2))
