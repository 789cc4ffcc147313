"""Units that differ only by a metric prefix."""

_PREFIXES = {"": 1.0, "k": 1e3, "c": 1e-2, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9}


def unit_factor(unit: str | None, wanted: str | None) -> float | None:
    """What turns values in `unit` into `wanted`: 1 where either is unknown, and None where no prefix does."""
    if not unit or not wanted or unit.casefold() == wanted.casefold():
        return 1.0
    for prefix, size in _PREFIXES.items():
        for wanted_prefix, wanted_size in _PREFIXES.items():
            if unit.startswith(prefix) and wanted == wanted_prefix + unit.removeprefix(prefix):
                return size / wanted_size
    return None
