"""The units of OBX-6: IEEE 11073 names, UCUM, or plain text."""

import re

_MDC_UNITS = {
    "DIMLESS": "",
    "PERCENT": "%",
    "VOLT": "V",
    "MILLI_VOLT": "mV",
    "MICRO_VOLT": "uV",
    "MMHG": "mmHg",
    "CM_H2O": "cmH2O",
    "KILO_PASCAL": "kPa",
    "BEAT_PER_MIN": "bpm",
    "PULS_PER_MIN": "bpm",
    "RESP_PER_MIN": "/min",
    "PER_MIN": "/min",
    "DEGC": "°C",
    "FAHR": "°F",
    "OHM": "Ohm",
    "MILLI_L": "mL",
    "L_PER_MIN": "L/min",
    "HZ": "Hz",
    "SEC": "s",
    "MILLI_SEC": "ms",
    "MICRO_SEC": "us",
}
_NUMBER = r"10[*^][+-]?\d{1,2}|\d{1,12}(?:\.\d{1,12})?"
_SCALED = re.compile(rf"(?:({_NUMBER})(?:\.(?!\d)|$|(?=/\d)))?(.*?)(?:/({_NUMBER}))?", re.ASCII | re.DOTALL)


def unit_in(code: str, text: str) -> str:
    """A short name, from the first two components of OBX-6."""
    for name in (text.upper(), code.upper()):
        if name.startswith("MDC_DIM_"):
            return _MDC_UNITS.get(name.removeprefix("MDC_DIM_"), name)
    name = text if text and (code.isdecimal() or not code) else code
    return name.replace("[", "").replace("]", "")


def scale_in(unit: str) -> tuple[float, str]:
    """UCUM allows numbers in a unit: one count of `10.mV/4096` is 10/4096 mV."""
    found = _SCALED.fullmatch(unit)
    assert found
    above, below = (float(re.sub(r"10[*^]", "1e", number or "1")) for number in (found[1], found[3]))
    return (above / below, found[2]) if above and below else (1.0, unit)
