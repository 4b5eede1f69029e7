"""Numbers and names as words, for messages and reports."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_JOINERS = re.compile(r"[/|+]")  # no comma or semicolon: PIP2;1 is one gene


def counted(number: float, noun: str) -> str:
    """`1 gene`, `1,200 genes`."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def span(numbers: Iterable[int]) -> str:
    """`3 to 1,200`, or one number if they are all the same."""
    values = sorted(set(numbers))
    return " to ".join(f"{x:,}" for x in dict.fromkeys([values[0], values[-1]]))


def counted_span(numbers: Iterable[int], noun: str) -> str:
    """`3 to 1,200 genes`, or `1 gene`."""
    text = span(numbers)
    return f"{text} {noun}{'' if text == '1' else 's'}"


def as_ratio(share: float) -> str:
    """0.7 as 70:30."""
    return f"{100 * share:g}:{100 * (1 - share):g}"


def listed(names: Iterable[object], most: int = 8) -> str:
    """`a, b and c`, or `a, b and 12 more`."""
    words = [f"{name!s:.100}" for name in names]
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def aliases(name: str) -> list[str]:
    """The names that a gene's name joins, as `Snurf/Snrpn` does; none for a plain name."""
    parts = _JOINERS.split(name)
    return [part.strip() for part in parts if re.search(r"[A-Za-z]\w", part)] if len(parts) > 1 else []


def percentage(part: float, whole: float) -> str:
    """A percentage that is never rounded to all or nothing."""
    fraction = part / max(whole, 1)
    return f"{min(max(fraction, 0.001), 0.999) if 0 < fraction < 1 else fraction:.1%}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A question that offers the nearest known word, or nothing if none is near."""
    by_case = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower(), by_case, n=1)
    return f" Did you mean `{by_case[nearest[0]]}`?" if nearest else ""
