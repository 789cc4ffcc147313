"""Which archives jobs may read, and what a job may use."""

from pathlib import Path
from typing import Annotated

from pydantic import ByteSize, Field

from streamsnip.basics.settings import Duration, Settings


class JobSettings(Settings):
    """Shapelet mining on request."""

    root: Path | None = None
    """The folder of the archives. Nothing outside it can be read. Unless it is set, this daemon takes no jobs."""
    time_limit: Duration = 3600.0
    """The wall time after which a job is stopped."""
    memory_limit: Annotated[ByteSize, Field(ge=1)] = ByteSize(2 * 2**30)
    """The resident memory at which a job is stopped."""
    threads: Annotated[int, Field(ge=1)] | None = None
    """Unless set, one a core. Jobs run at a low priority, so live summaries come first."""
    scheduler: str | None = None
    """The address of a Dask scheduler on which to mine, like tcp://host:8786."""
    waiting: Annotated[int, Field(ge=1)] = 100
    """How many accepted jobs may be unfinished. More are refused."""
