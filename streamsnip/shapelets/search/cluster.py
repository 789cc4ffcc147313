"""Runs a search's blocks on a Dask cluster."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from typing import Any

from streamsnip.basics.extras import import_extra
from streamsnip.errors import StreamsnipError
from streamsnip.shapelets.search.blocks import Block, BlockOutcome, ShapeletSearch

_IN_FLIGHT = 2_000  # Keeps hundreds of cores busy, and the scheduler's memory bounded.
_PATIENCE_SECONDS = 30


def run_on_cluster(search: ShapeletSearch, blocks: list[Block], cluster: Any) -> Iterator[BlockOutcome]:
    """`cluster` is a Dask client, or a scheduler's address. Outcomes come as they are ready."""
    distributed = import_extra("distributed", "dask")
    with ExitStack() as cleanup:
        try:
            client = cluster
            if not isinstance(cluster, distributed.Client):
                client = distributed.Client(cluster, timeout=_PATIENCE_SECONDS, set_as_default=False)
                cleanup.callback(client.close)
        except (OSError, ValueError) as error:
            raise StreamsnipError(f"cannot reach a Dask scheduler at {cluster}: {error}") from error
        with warnings.catch_warnings():
            # A task, unlike scattered data, can be run again after its worker dies. Dask warns of its size.
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(_identity, search, pure=False)
        # In order, so that a worker lays out each length once.
        waiting = (
            client.submit(ShapeletSearch.run, shared, block, pure=False, priority=-index)
            for index, block in enumerate(blocks)
        )
        running = distributed.as_completed(list(islice(waiting, _IN_FLIGHT)), loop=client.loop)
        cleanup.callback(running.clear)
        try:
            for future in running:
                yield future.result()
                running.update(list(islice(waiting, 1)))
        except distributed.KilledWorker as error:
            raise StreamsnipError(f"Dask workers keep dying, perhaps for lack of memory: {error}") from error
        except distributed.client.FutureCancelledError as error:
            raise StreamsnipError(f"the Dask scheduler dropped the search: {error}") from error


def _identity(search: ShapeletSearch) -> ShapeletSearch:
    return search
