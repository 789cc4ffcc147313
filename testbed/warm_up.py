"""`python -m testbed.warm_up`: fills Numba's cache before tests run side by side.

Otherwise each worker and daemon would compile the same kernels, inside the tests' timeouts.
"""

from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np

import streamsnip
from testbed.summaries import messages_of, waves


def snippets():
    messages_of(waves(sine=120, spikes=70))
    for normalize, length, search in product((True, False), (10, 50, 500), ("exhaustive", "screened")):
        streamsnip.find_snippets(waves(sine=240, saw=160), length, search=search, normalize=normalize).to_dict()


def shapelets():
    series, labels = np.random.default_rng(0).normal(size=(40, 20)), np.arange(40) % 2
    series[labels == 1, 8:12] += [4, 8, 8, 4]
    choices = {}, {"correction": "westfall-young"}, {"strata": np.arange(40) // 20}, {"holdout": 0.2}
    for distance, options in product(("raw", "centred", "z-normalised"), choices):
        streamsnip.mine_shapelets(series, labels, 4, distance=distance, **options).to_dict()


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        for job in [pool.submit(snippets), pool.submit(shapelets)]:
            job.result()
