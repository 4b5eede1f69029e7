"""Settings of the published allelic-imbalance models."""

from pydantic import BaseModel


class BiasSettings(BaseModel):
    pass
