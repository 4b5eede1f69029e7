"""Settings of a run: where it computes, and what it adds to the report."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value)


class RunSettings(BaseModel):
    threads: int | None = Field(None, ge=1, description="All cores by default. Results never depend on it.")
    scheduler: str | None = Field(None, description="Address of a Dask scheduler to use instead of threads.")
    notebooks: Annotated[tuple[Path, ...], _OneOrMany] = Field(
        (),
        description="Notebooks of your own, run after the built-in ones and added to the report. One with a "
        "built-in notebook's file name replaces it.",
    )
