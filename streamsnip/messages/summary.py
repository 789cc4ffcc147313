"""What goes out on the snippet topic."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from streamsnip.messages.base import Aspect, Message

MOST_REGIMES = 500


class WindowMessage(Message):
    """The span that a summary describes."""

    start: AwareDatetime
    end: AwareDatetime
    missing: float
    """The share of its samples that are missing."""
    opened: AwareDatetime | None = None
    """When the window had its first sample. Patterns' names hold among the summaries that share this time."""


class SpanMessage(Message):
    """The time from `start` up to `end`."""

    start: AwareDatetime
    end: AwareDatetime


class PatternMessage(Message):
    """One of the ways in which the signal looked, with a real example."""

    name: str
    """A, B and so on. A pattern keeps it from one summary to the next, and gets it back when it returns."""
    start: AwareDatetime
    """Of the example."""
    coverage: float
    """Its share of the analysed time."""
    spans: list[SpanMessage]
    """When it held."""
    level: float
    """The median level of its stretches, in the signal's unit."""
    range: float
    """Their median peak-to-peak value."""
    flat: bool
    """Whether it is flat, or all but flat beside the rest of the window."""
    differs_in: list[Aspect]
    """What sets it apart from the commonest pattern."""
    spread: float
    """How far in shape its stretches usually are from the example: 0 is identical and 1 is unrelated."""
    snippet: int | None = None
    """The index of the snippet that is its example, if one is."""
    step: int = 1
    """`values` has the mean of each this many samples. It is above 1 only where the message would be too large."""
    values: list[float | None]
    """The example's samples; null is a missing one."""


class SnippetMessage(Message):
    """A stretch of the signal that stands for part of the window."""

    start: AwareDatetime
    coverage: float
    """The share of the window that is nearer to this snippet than to any other."""
    distance: float
    """The mean MPdist to what it covers."""
    level: float
    """The median level of what it covers, in the signal's unit."""
    range: float
    """The median peak-to-peak value of what it covers, in the signal's unit."""
    flat: bool
    """Whether all its values are equal."""
    variation_of: int | None = None
    """The index of the earlier snippet of which this one is only a variation."""
    values: list[float | None]
    """Its samples at the native rate; null is a missing one."""


class RegimeMessage(Message):
    """A run of one nearest snippet, from `start` up to `end`."""

    snippet: int
    """An index into the summary's snippets."""
    start: AwareDatetime
    end: AwareDatetime


class TypicalityMessage(Message):
    """The share of the window that is at least as unusual as the newest stretch. Near 0 is unusual."""

    shape: float
    level: float
    range: float


class LatestMessage(Message):
    """The newest stretch of the window."""

    snippet: int
    """The index of the snippet nearest to it."""
    flat: bool
    level: float
    range: float
    typicality: TypicalityMessage
    pattern: str | None = None
    """The name of its pattern; null where it fits none."""
    since: AwareDatetime | None = None
    """When the present run of that pattern began."""
    state: Literal["changed", "unchanged"] | None = None
    """`changed` for as long as the pattern is not the one that held most of the window before `since`."""
    usual: str | None = None
    """The name of the pattern that the verdict compared with."""
    step: int = 1
    """As in a pattern."""
    values: list[float | None] = Field(default_factory=list)
    """Its samples, which end where the window does."""


class SummaryMessage(Message):
    """What one stream's window looks like."""

    schema_: Literal["streamsnip.summary/1"] = Field("streamsnip.summary/1", alias="schema")
    id: str
    """The same in every replay of the same input."""
    source: str
    channel: str
    session: str | None = None
    unit: str | None = None
    rate: float
    search: Literal["exhaustive", "screened"]
    decimation: int
    """The factor by which the samples were thinned for the analysis."""
    sub_length: int | None = None
    """The length, in native samples, of the pieces that MPdist compared."""
    next_due: AwareDatetime
    """The stream's own time at which the next summary falls due. Well past it, this one is stale."""
    window: WindowMessage
    patterns: list[PatternMessage] = Field(default_factory=list)
    """At most eight, the commonest first."""
    other: float = 0.0
    """The share of the analysed time that fits none of the patterns."""
    other_spans: list[SpanMessage] = Field(default_factory=list)
    skipped: float = 0.0
    """The share of the window that is present but was not analysed, for touching gaps."""
    snippets: list[SnippetMessage]
    """In the order in which they were picked."""
    areas: list[float]
    """The profile area after each pick."""
    regimes: Annotated[list[RegimeMessage], Field(max_length=MOST_REGIMES)]
    latest: LatestMessage | None = None
    """Null where the newest stretch has too much missing data to be scored."""
