"""Finding the sheet's samples in the titles of columns and the names of files."""

import re
from collections.abc import Iterable, Sequence

from trecase.readers.names import as_r_names


class Roster:
    """Some of the sheet's `names`. A sample is its row of the sheet."""

    def __init__(self, names: Sequence[str], samples: Iterable[int]) -> None:
        self.samples = list(samples)
        self._exact = {names[sample]: sample for sample in self.samples}
        self._loose: dict[str, int | None] = {}
        for name, sample in self._exact.items():
            key = as_r_names(name)
            self._loose[key] = None if key in self._loose else sample

    def named(self, name: str) -> int | None:
        """The sample of this name, also if its letter case or R has changed it."""
        return self._exact[name] if name in self._exact else self._loose.get(as_r_names(name))

    def in_path(self, path: str) -> tuple[int | None, str]:
        """The sample that a file or its folder is named after, and the rest of the file's name."""
        *folders, name = re.split(r"[/\\]", path)
        cuts = [m.start() for m in re.finditer(r"[._-]|Aligned|ReadsPerGene|$", name)]
        spans = [(start, end) for start in [0, *(cut + 1 for cut in cuts)] for end in cuts if start < end]
        for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
            sample = self.named(name[start:end])
            # `liver_2.bam` is another sample than `liver`.
            if sample is not None and not re.match(r"[._-]\d+([._-]|$)", name[end:]):
                return sample, f"{name[:start]} {name[end:]}"
        found = (self.named(folder) for folder in folders[:-3:-1])
        return next((sample for sample in found if sample is not None), None), name
