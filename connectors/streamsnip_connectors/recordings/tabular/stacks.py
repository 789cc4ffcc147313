"""The rows of each signal and each patient, in a table that holds several one below the other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from streamsnip.basics.time_axis import Fault
from streamsnip.errors import InputError
from streamsnip_connectors.recordings.recording import MAX_CHANNELS
from streamsnip_connectors.recordings.tabular.roles import Roles
from streamsnip_connectors.tables.numbers import quoted
from streamsnip_connectors.tables.stacking import signal_name

_UNNAMED = "(unnamed)"


@dataclass(frozen=True)
class Stack:
    """`rows` is None where the stack is the whole table."""

    name: str = ""
    rows: NDArray[np.intp] | None = None
    unit: str | None = None
    refusal: str | None = None


class Stacks:
    """Pass the columns at `places` to `add`, a block at a time."""

    def __init__(self, roles: Roles, name: str) -> None:
        self._name = name
        self._keys = len(roles.subjects) + bool(roles.names)
        self._has_names, self._has_units = bool(roles.names), bool(roles.units)
        self.places = [column.place for column in (*roles.subjects, roles.names, roles.units) if column]
        self._labels: dict[tuple[str, ...], int] = {}
        self._label_of_row: list[NDArray[np.int32]] = []

    def add(self, columns: Sequence[NDArray[np.str_]]) -> None:
        if not columns:
            return
        # Runs of one label are sorted, not rows.
        runs = np.flatnonzero(np.append(True, np.any([column[1:] != column[:-1] for column in columns], axis=0)))
        distinct, which = np.unique(np.rec.fromarrays([column[runs] for column in columns]), return_inverse=True)
        labels = [tuple(map(signal_name, row)) for row in distinct.tolist()]
        codes = np.array([self._labels.setdefault(label, len(self._labels)) for label in labels], np.int32)
        self._label_of_row.append(np.repeat(codes[which], np.diff(runs, append=len(columns[0]))))
        if len(self._labels) > MAX_CHANNELS:
            raise InputError(
                f"{self._name} stacks more than {MAX_CHANNELS:,} signals or patients; keep the rows of fewer, "
                "or give --channel-column none if all rows are one signal"
            )

    def found(self, worded: NDArray[np.intp], fault: Fault) -> list[Stack]:
        """In the order of their first rows. `worded` are the rows whose value is no number."""
        stacks = self._parted()
        for place, stack in enumerate(stacks if len(worded) else ()):
            own = worded if stack.rows is None else np.intersect1d(worded, stack.rows, assume_unique=True)
            if len(own):
                stacks[place] = replace(
                    stack, refusal=str(fault(int(own[0]), f"{stack.name!r} has values that are not numbers"))
                )
        return stacks

    def _parted(self) -> list[Stack]:
        """Letter case does not tell names apart."""
        labels = list(self._labels)
        varied = [part for part in range(self._keys) if len({label[part].casefold() for label in labels} - {""}) > 1]
        if not varied:
            return [self._stack(labels, varied, None)]
        keys = [tuple(label[part].casefold() for part in varied) for label in labels]
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        stack_of_row = np.array([numbers[key] for key in keys], np.int32)[np.concatenate(self._label_of_row)]
        rows = np.split(np.argsort(stack_of_row, kind="stable"), np.cumsum(np.bincount(stack_of_row))[:-1])
        members: list[list[tuple[str, ...]]] = [[] for _ in numbers]
        for label, key in zip(labels, keys, strict=True):
            members[numbers[key]].append(label)
        order = sorted(range(len(rows)), key=lambda number: rows[number][0])
        return [self._stack(members[number], varied, rows[number]) for number in order]

    def _stack(self, labels: list[tuple[str, ...]], varied: list[int], rows: NDArray[np.intp] | None) -> Stack:
        shown = sorted({*varied, self._keys - 1} if self._has_names else varied)
        name = "/".join(next((label[part] for label in labels if label[part]), _UNNAMED) for part in shown)
        units = list({label[-1].casefold(): label[-1] for label in labels if self._has_units and label[-1]}.values())
        mixed = f"{self._name} has {name!r} in several units, {' and '.join(map(quoted, units[:2]))}; convert it to one"
        return Stack(name, rows, units[0] if units else None, mixed if len(units) > 1 else None)
