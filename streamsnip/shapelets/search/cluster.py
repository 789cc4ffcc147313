"""Spreads a search's tasks over threads, or over a Dask cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import islice
from typing import Any

from streamsnip.basics.extras import import_extra
from streamsnip.errors import StreamsnipError
from streamsnip.jit.threads import map_on_threads
from streamsnip.shapelets.search.blocks import ShapeletSearch

Spread = Callable[[Callable[[ShapeletSearch, Any], Any], ShapeletSearch, Sequence[Any]], Iterator[Any]]
"""Calls a method of the search on each task, and yields what it returns, in any order."""

_IN_FLIGHT = 2_000  # Keeps hundreds of cores busy, and the scheduler's memory bounded.
_PATIENCE_SECONDS = 30


@contextmanager
def spreading(threads: int | None, cluster: Any) -> Iterator[Spread]:
    """`cluster` is a Dask client, a scheduler's address, or None for this machine."""
    if cluster is None:
        yield lambda method, search, tasks: map_on_threads(partial(method, search), tasks, threads)
        return
    distributed = import_extra("distributed", "dask")
    with ExitStack() as cleanup:
        try:
            client = cluster
            if not isinstance(cluster, distributed.Client):
                client = distributed.Client(cluster, timeout=_PATIENCE_SECONDS, set_as_default=False)
                cleanup.callback(client.close)
        except (OSError, ValueError) as error:
            raise StreamsnipError(f"cannot reach a Dask scheduler at {cluster}: {error}") from error
        _check_installed(client)
        try:
            yield lambda *work: cleanup.enter_context(closing(_on_cluster(distributed, client, *work)))
        except distributed.KilledWorker as error:
            raise StreamsnipError(f"Dask workers keep dying, perhaps for lack of memory: {error}") from error
        except distributed.client.FutureCancelledError as error:
            raise StreamsnipError(f"the Dask scheduler dropped the search: {error}") from error
        except ImportError as error:  # A worker that joined after the check.
            raise _not_installed("a Dask worker", error) from error


def _check_installed(client: Any) -> None:
    """The scheduler unpickles tasks too. The probe is a local function, so it travels whole and needs nothing there."""
    module = __name__

    def probe() -> None:
        __import__(module).shapelets.search.cluster.spreading  # noqa: B018

    try:
        client.run_on_scheduler(probe)
    except (ImportError, AttributeError) as error:
        raise _not_installed("the Dask scheduler", error) from error
    for worker, outcome in client.run(probe, on_error="return").items():
        if isinstance(outcome, ImportError | AttributeError):
            raise _not_installed(f"the Dask worker {worker}", outcome)


def _not_installed(machine: str, error: Exception) -> StreamsnipError:
    return StreamsnipError(
        f"{machine} cannot load this streamsnip ({error}); install the same version for the scheduler and every worker"
    )


def _on_cluster(distributed: Any, client: Any, method: Any, search: ShapeletSearch, tasks: Sequence[Any]) -> Any:
    with warnings.catch_warnings():
        # A task, unlike scattered data, can be run again after its worker dies. Dask warns of its size.
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(_identity, search, pure=False)
    # In order, so that a worker lays out each length once.
    waiting = (client.submit(method, shared, task, pure=False, priority=-index) for index, task in enumerate(tasks))
    running = distributed.as_completed(list(islice(waiting, _IN_FLIGHT)), loop=client.loop)
    try:
        for future in running:
            yield future.result()
            running.update(list(islice(waiting, 1)))
    finally:
        running.clear()


def _identity(search: ShapeletSearch) -> ShapeletSearch:
    return search
