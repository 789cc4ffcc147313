"""S3M as its definition reads, in whole numbers and fractions. It shares no code with streamsnip."""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise

import numpy as np


@dataclass
class Hypothesis:
    candidate: tuple  # length, series, start
    threshold: float
    table: tuple
    p: Fraction
    least_p: Fraction
    within: dict  # by subject that has a window


@cache
def fisher(a, b, d, c):
    ways = [math.comb(a + b, k) * math.comb(d + c, a + d - k) for k in range(a + d + 1)]
    return Fraction(sum(way for way in ways if way <= ways[a]), sum(ways))


@cache
def chi2(a, b, d, c):
    statistic = Fraction((a + b + c + d) * (a * c - b * d) ** 2, (a + b) * (c + d) * (a + d) * (b + c))
    return Fraction(math.erfc(math.sqrt(statistic / 2)))


@cache
def least(test, ones, zeros, within):
    possible = range(max(0, within - zeros), min(ones, within) + 1)
    return min(test(a, ones - a, within - a, zeros - within + a) for a in possible)


def given_strata(within, labels, strata):
    """The exact p of the class-1 subjects within the threshold, given each stratum's margins, and their excess."""
    ways, observed, excess = Counter({0: 1}), 0, 0
    for stratum in {strata[subject] for subject in within}:
        members = [subject for subject in within if strata[subject] == stratum]
        ones, inside = sum(int(labels[one]) for one in members), sum(bool(within[one]) for one in members)
        a = sum(bool(labels[one] and within[one]) for one in members)
        observed, excess = observed + a, excess + a - Fraction(ones * inside, len(members))
        before, ways = ways, Counter()
        for total, count in before.items():
            for k in range(inside + 1):
                ways[total + k] += count * math.comb(ones, k) * math.comb(len(members) - ones, inside - k)
    return Fraction(sum(way for way in ways.values() if way <= ways[observed]), sum(ways.values())), excess


def compared(window, kind):
    if kind == "raw":
        return window
    centred = (len(window) * window - window.sum()) / len(window) if np.ptp(window) else 0 * window
    return centred / np.sqrt((centred**2).mean()) if kind == "z-normalised" and np.ptp(window) else centred


def windows(values, length, kind="raw"):
    every = {start: values[start : start + length] for start in range(len(values) - length + 1)}
    return {start: compared(window, kind) for start, window in every.items() if np.isfinite(window).all()}


def distance(shapelet, values, kind="raw"):
    """None where there is no window."""
    others = windows(values, len(shapelet), kind).values()
    return min((((compared(shapelet, kind) - window) ** 2).sum() for window in others), default=None)


def hypotheses(series, labels, lengths, test=fisher, stride=1, kind="raw", subjects=None):
    """`subjects` numbers each series' subject, and `labels` are then the subjects'."""
    found, subjects = [], range(len(series)) if subjects is None else subjects
    for length in lengths:
        stacks = {}
        for subject, values in zip(subjects, series, strict=True):
            stacks.setdefault(subject, []).extend(windows(values, length, kind).values())
        stacks = {subject: np.array(stack) for subject, stack in stacks.items() if stack}
        classes = np.array([labels[subject] for subject in stacks])
        ones, zeros = int(sum(classes == 1)), int(sum(classes == 0))
        for index, values in enumerate(series if ones and zeros else []):
            for start, shapelet in windows(values, length, kind).items():
                if start % stride:
                    continue
                distances = np.array([((stack - shapelet) ** 2).sum(axis=1).min() for stack in stacks.values()])
                for near, far in pairwise(np.unique(distances)):
                    if kind != "raw" and far - near < 1e-12 * (1 + far):  # Equal on paper.
                        continue
                    a, d = (int((classes[distances <= near] == which).sum()) for which in (1, 0))
                    table, within = (a, ones - a, d, zeros - d), dict(zip(stacks, distances <= near, strict=True))
                    reach, threshold = least(test, ones, zeros, a + d), (near + far) / 2
                    found.append(Hypothesis((length, index, start), threshold, table, test(*table), reach, within))
    return found


def tarone(found, alpha):
    """δ, and whether it is just below that value."""
    testable = 0
    for level in sorted({hypothesis.least_p for hypothesis in found}):
        more = sum(hypothesis.least_p <= level for hypothesis in found)
        if level * more > alpha:
            return (Fraction(alpha) / testable, False) if level * testable > alpha else (level, True)
        testable = more
    return (Fraction(alpha) / testable if testable else Fraction(1)), False


def significant(found, delta, below=False):
    """Each significant candidate's best hypotheses, in the result's order."""
    by_candidate = {}
    for hypothesis in found:
        if hypothesis.p < delta or (hypothesis.p == delta and not below):
            by_candidate.setdefault(hypothesis.candidate, []).append(hypothesis)
    bests = [[one for one in own if one.p == min(other.p for other in own)] for own in by_candidate.values()]
    return sorted(bests, key=lambda own: (own[0].p, own[0].candidate))
