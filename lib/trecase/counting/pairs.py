"""Kernels that join the summaries of mates, and give each pair its gene and its pattern of alleles.

A pattern is its size, its number of pairs, their gene under each of `STRANDEDNESS`, and their calls.
"""

from typing import Any

import numpy as np

from trecase.counting.targets import Integers
from trecase.counting.walk import (
    ALONE,
    FATE,
    FORWARD,
    GENES,
    HEAD,
    IMPROPER,
    KEY,
    PASSED,
    REVERSE,
    ROLE,
    SIZE,
    inlined,
    kernel,
)

STRANDEDNESS = ("unstranded", "forward", "reverse")
#: In place of a gene. As indices they are the last two columns of the totals.
NO_GENE, AMBIGUOUS = -1, -2
PAIRS, GENE, CALLS = 1, 2, 5
_EMPTY, _JOINED = -1, -1


@inlined
def _same(words: Integers, one: int, other: int, start: int, end: int) -> bool:
    while start < end and words[one + start] == words[other + start]:
        start += 1
    return start == end


@inlined
def _gene(words: Integers, one: int, other: int, strands: int) -> int:
    """The one gene that both mates touch, or else the one that either does."""
    in_both = in_either = NO_GENE
    for mate, partner in ((one, other), (other, one)):
        for i in range(mate + HEAD, mate + HEAD + words[mate + GENES]):
            if words[i] & strands:
                gene = words[i] >> 2
                in_either = gene if in_either == NO_GENE or in_either == gene else AMBIGUOUS  # noqa: SIM109
                for j in range(partner + HEAD, partner + HEAD + words[partner + GENES]):
                    if words[j] & strands and words[j] >> 2 == gene:
                        in_both = gene if in_both == NO_GENE or in_both == gene else AMBIGUOUS  # noqa: SIM109
    return in_either if in_both == NO_GENE else in_both


@inlined
def _merge_calls(words: Integers, one: int, other: int, out: Integers, top: int) -> int:
    """A SNP that both mates cover is called once, and only if they agree."""
    i, i_end = one + HEAD + words[one + GENES], one + words[one + SIZE]
    j, j_end = other + HEAD + words[other + GENES], other + words[other + SIZE]
    while i < i_end or j < j_end:
        if i < i_end and j < j_end and words[i] >> 2 == words[j] >> 2:
            out[top] = words[i]
            top += words[i] == words[j]
            i, j = i + 1, j + 1
        elif j == j_end or (i < i_end and words[i] < words[j]):
            out[top] = words[i]
            top, i = top + 1, i + 1
        else:
            out[top] = words[j]
            top, j = top + 1, j + 1
    return top


@kernel
def _count(words: Integers, one: int, other: int, sums: Any, out: Integers, filled: int) -> int:
    """Count one pair. A read without a mate is given as both."""
    fates, totals, by_strand, unpaired = sums
    fate = min(words[one + FATE], words[other + FATE])
    if fate == IMPROPER and one == other:
        fate = PASSED
    fates[fate] += 1
    unpaired[words[one + ROLE]] += one == other
    if fate == PASSED:
        either = _gene(words, one, other, FORWARD | REVERSE)
        forward, reverse = _gene(words, one, other, FORWARD), _gene(words, one, other, REVERSE)
        for i, gene in enumerate((either, forward, reverse)):
            totals[i, gene] += 1
            out[filled + GENE + i] = gene
        by_strand[0] += forward >= 0 and reverse == NO_GENE
        by_strand[1] += reverse >= 0 and forward == NO_GENE
        top = _merge_calls(words, one, other, out, filled + CALLS)
        if top > filled + CALLS:
            out[filled + SIZE], out[filled + PAIRS] = top - filled, 1
            return top
    return filled


@kernel
def join_mates(words: Integers, final: bool, slots: Integers, sums: Any, out: Integers) -> tuple[int, int]:
    """Count the pairs among the summaries into `sums`, and write their patterns to `out`.

    Reads that still wait for a mate are moved to the start of `words`; if this is `final`, they count alone.
    `slots` is an empty hash table. Returns the words left waiting, and the words written.
    """
    at = filled = 0
    mask = len(slots) - 1
    while at < len(words):
        if words[at + ROLE] == ALONE:
            filled = _count(words, at, at, sums, out, filled)
            words[at + ROLE] = _JOINED
        else:
            slot = words[at + KEY] & mask
            while slots[slot] != _EMPTY and not _same(words, slots[slot], at, KEY, ROLE):
                slot = (slot + 1) & mask
            other = np.int64(slots[slot])
            slots[slot] = at
            if other != _EMPTY and words[other + ROLE] != _JOINED:
                mates = words[other + ROLE] != words[at + ROLE]
                filled = _count(words, other, at if mates else other, sums, out, filled)
                words[other + ROLE] = _JOINED
                if mates:
                    words[at + ROLE] = _JOINED
        at += words[at + SIZE]
    at = waiting = 0
    while at < len(words):
        size = words[at + SIZE]
        if words[at + ROLE] != _JOINED:
            if final:
                filled = _count(words, at, at, sums, out, filled)
            else:
                for i in range(size):
                    words[waiting + i] = words[at + i]
                waiting += size
        at += size
    return waiting, filled


@kernel
def add_up_patterns(words: Integers, slots: Integers) -> int:
    """Move each distinct pattern, with all its pairs, to the start of `words`. Returns the words that they fill."""
    at = filled = 0
    mask = len(slots) - 1
    while at < len(words):
        size, key = words[at + SIZE], np.uint64(0)
        for i in range(GENE, size):
            key = (key ^ np.uint64(words[at + i])) * np.uint64(0x9E3779B97F4A7C15)
        slot = np.int64(key >> np.uint64(32)) & mask
        while slots[slot] != _EMPTY and not (
            words[slots[slot] + SIZE] == size and _same(words, slots[slot], at, GENE, size)
        ):
            slot = (slot + 1) & mask
        if slots[slot] != _EMPTY:
            words[slots[slot] + PAIRS] += words[at + PAIRS]
        else:
            slots[slot] = filled
            for i in range(size):
                words[filled + i] = words[at + i]
            filled += size
        at += size
    return filled


@kernel
def mark_starts(words: Integers, starts: Any) -> None:
    """Flag the first word of each summary or pattern."""
    at = 0
    while at < len(words):
        starts[at] = True
        at += words[at + SIZE]


def empty_slots(words: Integers) -> Integers:
    """A hash table that the summaries or patterns in `words` fill by two thirds at most."""
    return np.full(1 << (len(words) // 4).bit_length(), _EMPTY, np.int32)
