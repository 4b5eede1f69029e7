"""The largest inputs that are read. Each lies far above real use."""

from trecase.errors import InputError

LIMITS = {
    "samples": 5_000,
    "genes": 1_000_000,
    "genes x samples": 100_000_000,
    "columns": 50_000,
    "rows": 100_000_000,
    "cells": 500_000_000,
    "characters in a line": 4_000_000,
    "bytes": 8_000_000_000,
    "bytes in a workbook": 500_000_000,
}


def check_limit(what: str, size: int, place: object) -> None:
    if size > LIMITS[what]:
        raise InputError(
            f"{place}: more than {LIMITS[what]:,} {what}, which is the limit. "
            "Check that this is the right file, or split the study."
        )
