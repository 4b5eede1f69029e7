"""The kernels that reduce each BAM record to a summary of 32-bit words, and each pair of summaries to a pattern.

A summary is its size, two words of its name's hash, its role, its fate, its number of genes, the genes and the calls.
A gene is 4 x its number + the strandedness under which the read is its (`FORWARD`, `REVERSE` or both). A call is
4 x the SNP's number + `A`, `B` or `NEITHER`. No byte is read before it is known to lie within its record.

A pattern is its size, its number of pairs, their gene under each of `STRANDEDNESS`, and their calls.
"""

from typing import Any

import numpy as np
from numba import njit

from trecase.counting import MINUS, PLUS, Integers

#: Why a pair is left out. Of several reasons, the first is reported.
FILTERS = ("unmapped", "failed_qc", "multimapper", "low_mapq", "duplicate", "failed_wasp", "improper_pair")
UNMAPPED, FAILED_QC, MULTIMAPPER, LOW_MAPQ, DUPLICATE, FAILED_WASP, IMPROPER, PASSED = range(8)
SIZE, KEY, ROLE, FATE, GENES, HEAD = 0, 1, 3, 4, 5, 6
ALONE, FIRST, SECOND = range(3)
FORWARD, REVERSE = PLUS, MINUS
A, B, NEITHER = range(3)
SOUND, DAMAGED, NO_BASES = range(3)

#: Records are shorter than this even for the longest reads.
_MAX_RECORD = 2**26
_FIXED = 36  # bytes before the name
_PAIRED, _PROPER, _UNMAPPED, _MATE_UNMAPPED, _REVERSED, _LAST = 1, 2, 4, 8, 16, 128
_NOT_PRIMARY, _FAILED_QC, _DUPLICATE = 256 | 2048, 512, 1024
#: A bit for each CIGAR operation, in the order MIDNSHP=X.
_ON_READ, _ON_GENOME = 0b110010011, 0b110001101
_NH, _VW = (int.from_bytes(tag, "little") for tag in (b"NH", b"vW"))
_WIDTHS = np.zeros(256, np.int64)
_WIDTHS[list(b"AcCsSiIf")] = 1, 1, 1, 2, 2, 4, 4, 4
_TEXT, _HEX, _ARRAY, _SLASH = b"ZHB/"
_N = 15

# The kernels allocate nothing, and counting references to their arrays would take longer than their work.
kernel: Any = njit(cache=True, nogil=True, _nrt=False)
inlined: Any = njit(_nrt=False, forceinline=True)
STRANDEDNESS = ("unstranded", "forward", "reverse")
#: In place of a gene. As indices they are the last two columns of the totals.
NO_GENE, AMBIGUOUS = -1, -2
PAIRS, GENE, CALLS = 1, 2, 5
_EMPTY, _JOINED = -1, -1


@inlined
def _u16(data: Integers, at: int) -> Any:
    return np.int64(data[np.uint64(at)]) | np.int64(data[np.uint64(at + 1)]) << 8


@inlined
def _u32(data: Integers, at: int) -> Any:
    return _u16(data, at) | _u16(data, at + 2) << 16


@inlined
def _i32(data: Integers, at: int) -> Any:
    return np.int64(np.int32(_u32(data, at)))


@inlined
def _last_not_above(values: Integers, low: int, high: int, value: int) -> int:
    """The last index from `low` and below `high` whose value is not above this one; `low` if there is none."""
    size = high - low
    while size > 1:
        half = size >> 1
        low += half if values[np.uint64(low + half)] <= value else 0
        size -= half
    return low


@inlined
def _name_key(data: Integers, at: int, end: int) -> Any:
    """A hash of the read's name, without a closing /1 or /2."""
    if end - at > 2 and data[end - 2] == _SLASH and 49 <= data[end - 1] <= 50:
        end -= 2
    key = np.uint64(end - at)
    while at < end:
        whole = at + 4 <= end
        key = (key ^ np.uint64(_u32(data, at) if whole else np.int64(data[at]))) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(32)
        at += 4 if whole else 1
    return key


@inlined
def _tags(data: Integers, at: int, end: int) -> tuple[int, int, bool]:
    """`NH` and `vW`, each 1 if absent, and whether the tags are well formed."""
    hits, wasp = 1, 1
    while at + 4 <= end:
        tag, kind = _u16(data, at), data[at + 2]
        at += 3
        width = _WIDTHS[kind]
        if width and at + width <= end:
            if tag == _NH or tag == _VW:  # noqa: SIM109
                value: Any = np.int64(data[at]) if width == 1 else _u16(data, at) if width == 2 else _u32(data, at)
                hits, wasp = (value, wasp) if tag == _NH else (hits, value)
            at += width
        elif kind == _TEXT or kind == _HEX:  # noqa: SIM109
            while at < end and data[np.uint64(at)]:
                at += 1
            at += 1
        elif kind == _ARRAY and at + 5 <= end:
            at += 5 + _WIDTHS[data[at]] * _u32(data, at + 1)
        else:
            return hits, wasp, False
    return hits, wasp, at == end


@inlined
def _fate(flag: int, mapq: int, hits: int, wasp: int, rules: tuple[int, ...]) -> int:
    min_mapq, _, keep_duplicates, keep_multimappers, keep_improper_pairs, keep_wasp_failures = rules
    if flag & _UNMAPPED:
        return UNMAPPED
    if flag & _FAILED_QC:
        return FAILED_QC
    if hits > 1 and not keep_multimappers:
        return MULTIMAPPER
    if hits <= 1 and mapq < min_mapq:
        return LOW_MAPQ
    if flag & _DUPLICATE and not keep_duplicates:
        return DUPLICATE
    if wasp > 1 and not keep_wasp_failures:
        return FAILED_WASP
    return PASSED if flag & _PROPER or keep_improper_pairs else IMPROPER


@inlined
def _add_gene(out: Integers, first: int, filled: int, label: int, minus: bool) -> int:
    """`minus` is the strand of the pair's first read."""
    if minus and label & 3 != 3:
        label ^= 3
    for i in range(first, filled):
        if out[i] >> 2 == label >> 2:
            out[i] |= label
            return filled
    out[filled] = label
    return filled + 1


@kernel
def summarise(
    data: Integers, origins: Integers, targets: Any, genes: int, rules: tuple[int, ...], out: Integers, calls: Integers
) -> tuple[int, int, int]:
    """Summarise records until `data` ends or `out` is full. Returns the bytes read, the words written and a status.

    Args:
        origins: for each chromosome of the header, the place of its first base.
        rules: the fields of `CountingRules`.
        calls: scratch space, as long as `data`.
    """
    edges, first_label, labels, first_snp, snps, bases = targets
    at = filled = segment = 0
    while at + _FIXED <= len(data):
        end = at + 4 + _u32(data, at)
        chromosome, position, length = _i32(data, at + 4), _i32(data, at + 8), _u32(data, at + 20)
        flag, cigar = _u16(data, at + 18), at + _FIXED + np.int64(data[at + 12])
        sequence = cigar + 4 * _u16(data, at + 16)
        qualities = sequence + (length + 1) // 2
        if end - at > _MAX_RECORD or qualities + length > end or not -1 <= chromosome < len(origins):
            return at, filled, DAMAGED
        if end > len(data) or filled + HEAD + genes + length > len(out):
            break
        if chromosome < 0:
            flag |= _UNMAPPED
        second, has_mate = flag & _PAIRED and flag & _LAST, flag & _PAIRED and not flag & _MATE_UNMAPPED
        if flag & _NOT_PRIMARY or (flag & _UNMAPPED and (has_mate or second)):  # another record stands for the pair
            at = end
            continue
        hits, wasp, sound = _tags(data, qualities + length, end)
        if not sound:
            return at, filled, DAMAGED
        fate = _fate(flag, data[at + 13], hits, wasp, rules)
        key = _name_key(data, at + _FIXED, cigar - 1)
        out[filled + KEY], out[filled + KEY + 1] = np.int32(key), np.int32(key >> np.uint64(32))
        out[filled + ROLE], out[filled + FATE] = (SECOND if second else FIRST) if has_mate else ALONE, fate
        top, called = filled + HEAD, 0
        if fate >= IMPROPER:  # a read that turns out to have no mate is no improper pair
            place, offset, minus = origins[chromosome] + position, 0, bool(flag & _REVERSED) != bool(second)
            for step in range(cigar, sequence, 4):
                size, operation = _u32(data, step) >> 4, data[step] & 15
                on_read, on_genome = _ON_READ >> operation & 1, _ON_GENOME >> operation & 1
                if operation > 8 or (length and offset + on_read * size > length):
                    return at, filled, DAMAGED
                if on_read and on_genome and size:
                    if not edges[segment] <= place < edges[segment + 1]:
                        segment = _last_not_above(edges, 0, len(edges), place)
                    last = segment
                    while edges[last + 1] < place + size:
                        last += 1
                    for i in range(first_label[segment], first_label[last + 1]):
                        top = _add_gene(out, filled + HEAD, top, labels[i], minus)
                    nearest = _last_not_above(snps, first_snp[segment], first_snp[segment + 1], place)
                    for snp in range(nearest, first_snp[last + 1] if length else 0):
                        i = offset + snps[snp] - place
                        if i >= offset + size:
                            break
                        if i < offset or data[qualities + i] < rules[1]:
                            continue
                        base = data[sequence + (i >> 1)] >> (0 if i & 1 else 4) & 15
                        if base == 0:
                            return at, filled, NO_BASES
                        if base != _N:
                            allele = A if base == bases[snp] >> 4 else B if base == bases[snp] & 15 else NEITHER
                            calls[called] = 4 * snp + allele
                            called += 1
                place += on_genome * size
                offset += on_read * size
        for i in range(called):
            out[top + i] = calls[i]
        out[filled + SIZE], out[filled + GENES] = top + called - filled, top - filled - HEAD
        at, filled = end, top + called
    return at, filled, SOUND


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
