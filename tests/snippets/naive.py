"""Snippet-Finder straight from its definitions: slow, obvious, and sharing no code with the real one."""

import math
from itertools import groupby
from statistics import median_low

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def normalised(values, sub_length):
    windows = sliding_window_view(values, sub_length)
    windows = windows - windows[:, :1]
    flat = (windows == 0).all(axis=1)
    windows = windows - windows.mean(axis=1, keepdims=True)
    return windows / np.where(flat, 1, windows.std(axis=1))[:, None], flat


def distance_table(a, b, sub_length, normalize):
    if not normalize:
        columns = sliding_window_view(b, sub_length)
        return np.array([np.linalg.norm(columns - row, axis=1) for row in sliding_window_view(a, sub_length)])
    (rows, flat_rows), (columns, flat_columns) = normalised(a, sub_length), normalised(b, sub_length)
    table = np.array([np.linalg.norm(columns - row, axis=1) for row in rows])
    table[flat_rows[:, None] != flat_columns] = math.sqrt(2 * sub_length)
    return table


def profile(query, values, sub_length, normalize=True):
    """NaN at the positions that touch a missing sample."""
    table = distance_table(query, values, sub_length, normalize)
    length, width = len(query), len(table)
    rank = min(math.ceil(0.05 * (2 * length)), 2 * width - 1)
    out = np.full(len(values) - length + 1, np.nan)
    for position in range(len(out)):
        if not np.isnan(values[position : position + length]).any():
            square = table[:, position : position + width]
            out[position] = np.sort(np.concatenate([square.min(axis=0), square.min(axis=1)]))[rank]
    return out


def bridged(values, length):
    values = np.where(np.isfinite(values), values, np.nan)
    at = 0
    for missing, run in groupby(np.isnan(values).tolist()):
        size = len(list(run))
        if missing and size <= length // 20 and at > 0 and at + size < len(values):
            values[at - 1 : at + size + 1] = np.linspace(values[at - 1], values[at + size], size + 2)
        at += size
    return values


def candidates(values, length, sub_length):
    starts = [at for at in range(0, len(values) - length + 1, length) if not np.isnan(values[at : at + length]).any()]
    flats = {at: normalised(values[at : at + length], sub_length)[1] for at in starts}
    if any(flat.all() for flat in flats.values()):
        return [at for at in starts if flats[at].all() or not flats[at].any()]
    return starts


def snippets(values, length, k, sub_length=None):
    """The picks as dicts, with the area after each."""
    sub_length = sub_length or math.ceil(length / 2)
    values = bridged(np.asarray(values, float), length)
    profiles = {
        at: profile(values[at : at + length], values, sub_length) for at in candidates(values, length, sub_length)
    }
    if not profiles:
        return []
    scored = ~np.isnan(next(iter(profiles.values())))
    profiles = {at: each[scored].round(9) for at, each in profiles.items()}
    floor, picks = np.full(scored.sum(), np.inf), {}
    while len(picks) < min(k, len(profiles)):
        areas = {at: np.minimum(each, floor).sum() for at, each in profiles.items() if at not in picks}
        best = next(at for at in areas if areas[at] <= min(areas.values()) + 1e-6)
        if areas[best] >= floor.sum() - 1e-6:
            break
        picks[best], floor = areas[best], np.minimum(floor, profiles[best])
    nearest = np.argmin([profiles[at] for at in picks], axis=0)
    stretches = sliding_window_view(values, length)[scored]

    def measured(index, at):
        own = stretches[nearest == index]
        flat = own[np.ptp(own, axis=1) == 0]
        return flat if len(flat) and np.ptp(values[at : at + length]) == 0 else own

    return [
        {
            "start": at,
            "area": area,
            "coverage": np.mean(nearest == index),
            "distance": floor[nearest == index].mean(),
            "level": median_low(measured(index, at).mean(axis=1)),
            "range": median_low(np.ptp(measured(index, at), axis=1)),
        }
        for index, (at, area) in enumerate(picks.items())
    ]
