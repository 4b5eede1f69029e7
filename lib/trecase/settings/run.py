"""Settings of a run: where it computes, and what it adds to the report."""

from pydantic import BaseModel, Field


class RunSettings(BaseModel):
    threads: int | None = Field(None, ge=1, description="All cores by default. Results never depend on it.")
    scheduler: str | None = Field(None, description="Address of a Dask scheduler to use instead of threads.")
