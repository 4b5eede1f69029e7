"""Settings that say where the data are and how to read them."""

from pathlib import Path

from pydantic import BaseModel, Field

from trecase.settings.fields import Names


class InputSettings(BaseModel):
    counts: Path | None = Field(None, description="The count table.")
    samples: Path | None = Field(None, description="The sample sheet.")
    genes: Path | None = Field(None, description="Table with `gene` and `chrom`, or a GTF or BED.")
    strains: Names = Field((), description="`[A, B]`. Strain effects are B over A.")
    bias: Path | None = Field(None, description="Table with `gene` and `bias`.")
    known_imprinted: Path | None = Field(None, description="Known imprinted genes.")
    maternal_tissue: Path | None = Field(None, description="Table with `gene` and `expression`.")
