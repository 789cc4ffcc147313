"""Checks of the arguments that both methods take, so that they take them alike."""

from numbers import Real
from typing import Any

from streamsnip.errors import InputError


def whole_number(name: str, value: Any, least: int, most: int = 2**31 - 1) -> int:
    """An int, or a float that is whole, as `4 * rate` often is."""
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= value <= most or value % 1:  # type: ignore[operator]
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return int(value)  # type: ignore[call-overload]


def one_of(name: str, value: Any, choices: tuple[str, ...]) -> str:
    """One of `choices`, in any letter case, and in American spelling too."""
    spelt = str(value).strip().lower().replace("_", "-").replace("ized", "ised").replace("centered", "centred")
    if spelt not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return spelt
