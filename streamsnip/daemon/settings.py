"""How the daemon uses its cores and its consumer group."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from streamsnip.basics.settings import Duration, Settings, lower_case


class DaemonSettings(Settings):
    workers: Annotated[int, Field(ge=1, le=1024)] | None = None
    """Threads that compute live summaries. One a core unless set."""
    start: Annotated[Literal["window", "beginning", "end"], BeforeValidator(lower_case)] = "window"
    """Where a new group starts to read: one window back, at the oldest record, or after the newest."""
    commit_every: Duration = 0.25
    """The least time between two transactions, unless there is a backlog."""
    session_timeout: Duration = 15.0
    """How long an instance may go unheard before the others take over its streams."""
    transaction_timeout: Duration = 10.0
    """How long the open transaction of a killed instance can hold up readers."""
    stop_timeout: Duration = 10.0
    """How long work in progress may take to be published after SIGTERM."""

    @model_validator(mode="after")
    def _workable(self) -> Self:
        for name in ("session_timeout", "transaction_timeout"):
            if not 1 <= getattr(self, name) <= 300:
                raise ValueError(f"{name} must be between 1s and 5m")
        if self.commit_every > 60:
            raise ValueError("commit_every must be at most 1m")
        return self
