"""The heavy work that a partition's input has left to do, as one job a stream."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

from streamsnip.stream.partition.stream import Stream
from streamsnip.stream.records import Kind, Outbound
from streamsnip.stream.timeline.arrivals import Arrival

Numbered = tuple[int, Outbound]
"""An output, and the turn of the step that made it."""


class Step(NamedTuple):
    turn: int
    action: Callable[[], Iterator[Outbound]]
    arrival: Arrival | None = None


@dataclass
class Job:
    """Call it once, on any thread."""

    stream: Stream
    steps: list[Step]
    presence: Mapping[str, Any] | None
    outputs: list[Numbered] = field(default_factory=list)
    state: list[Outbound] | None = None
    lead: float = 0
    """If its steps bring the next summary within so many seconds, it is rehearsed."""

    @property
    def cold(self) -> bool:
        """Whether the stream's next summary has to build its window from stored samples, which is slow."""
        return self.stream.cold

    def __call__(self) -> None:
        for turn, action, arrival in self.steps:
            try:
                for output in action():
                    self.outputs.append((turn, output))
            except Exception as error:
                self.outputs += [(turn, output) for output in self.stream.start_afresh(error, arrival)]
        self.steps = []
        if self.lead and (schedule := self.stream.schedule):
            schedule.rehearse(self.lead)
        self.state = self.stream.changed_state(self.presence)


@dataclass
class Batch:
    jobs: list[Job]
    _outputs: list[Numbered]
    _state: list[Outbound]

    def outbound(self) -> list[Outbound]:
        """Once every job has run: the outputs in the order of their causes, then the compacted records."""
        outputs, state = list(self._outputs), list(self._state)
        for job in self.jobs:
            if job.state is None:
                raise RuntimeError("a job of this batch has not run to its end")
            outputs += job.outputs
            state += job.state
        return _with_current(output for _, output in sorted(outputs, key=itemgetter(0))) + state

    def run(self) -> list[Outbound]:
        """Do the jobs on this thread."""
        for job in self.jobs:
            job()
        return self.outbound()


def _with_current(outputs: Iterable[Outbound]) -> list[Outbound]:
    """The outputs, and then each stream's last word among them: its newest summary, or that it has none."""
    others, current = [], {}
    for output in outputs:
        if output.kind in (Kind.SUMMARY, Kind.CURRENT):
            current[output.key] = output.value
        elif output.label == "window_closed":
            current[output.key] = None
        if output.kind is not Kind.CURRENT:
            others.append(output)
    return others + [Outbound(Kind.CURRENT, key, value) for key, value in current.items()]
