"""What a user asks of the study planner."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from trecase.errors import InputError
from trecase.settings import Listed, Lowered
from trecase.text import suggestion

LEAST_REPLICATES, MOST_REPLICATES = 2, 50
LEAST_DEPTH, MOST_DEPTH = 0.1, 1_000.0

_Depth = Annotated[float, Field(ge=LEAST_DEPTH, le=MOST_DEPTH)]
_Replicates = Annotated[int, Field(ge=LEAST_REPLICATES, le=MOST_REPLICATES)]
_Effect = Annotated[float, Field(gt=0.5, lt=1)]
_Share = Annotated[float, Field(ge=0.001, le=0.9)]
_Axis = (
    Field(min_length=1, max_length=20),
    Listed,
    AfterValidator(lambda values: tuple(sorted(set(values)))),
)
_Blank = BeforeValidator(lambda value: None if value == "" else value)


class Plan(BaseModel):
    """The planner's parameters. A depth is millions of reads per sample; costs are in any one currency."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    pilot: Annotated[Path | None, _Blank] = Field(None, description="The folder of a pilot run.")
    level: Annotated[str | None, _Blank] = Field(None, description="The level of the pilot's `split_by`.")
    pilot_depth: Annotated[_Depth | None, _Blank] = Field(
        None, description="Millions of reads sequenced per pilot sample."
    )
    rho: Annotated[float, Field(ge=1e-5, le=1)] | None = Field(
        None, description="Without a pilot, the median gene's dispersion of allele counts."
    )
    allelic_share: Annotated[float, Field(ge=0.001, le=1)] | None = Field(
        None, description="Without a pilot, the median gene's allele-specific share of reads."
    )
    budget: float = Field(5_000, gt=0, description="What the study may cost.")
    sample_cost: float = Field(150, ge=0, description="The cost of a sample and its library.")
    million_reads_cost: float = Field(5, gt=0, description="The cost of a million reads.")
    goal: Annotated[Literal["parent", "strain"], Lowered] = Field(
        "parent", description="The test for which to choose the design."
    )
    target_power: float = Field(0.8, gt=0, lt=1, description="The power that is enough.")
    fdr: float = Field(0.05, gt=0, lt=1, description="False discovery rate of the calls.")
    parent_effect: _Effect = Field(0.7, description="The favoured parent's share: 0.7 is 70:30.")
    parent_genes: _Share = Field(0.015, description="The share of genes that are imprinted.")
    strain_effect: _Effect = Field(0.6, description="The favoured strain's share: 0.6 is 60:40.")
    strain_genes: _Share = Field(0.3, description="The share of genes with a strain effect.")
    effect_spread: float = Field(
        1.0,
        ge=0,
        le=3,
        description="Half the effects have the stated size; this is the sd of the others' log.",
    )
    replicates: Annotated[tuple[_Replicates, ...], *_Axis] = Field(
        (2, 3, 4, 6, 8, 12), description="Numbers of samples per cross direction to compare."
    )
    depths: Annotated[tuple[_Depth, ...], *_Axis] = Field(
        (2, 5, 10, 20, 40, 80), description="Millions of reads per sample to compare."
    )
    inbreds: int = Field(0, ge=0, le=MOST_REPLICATES, description="Samples of each inbred strain.")
    maternal_copies: int | None = Field(
        None, ge=1, le=8, description="Maternal copies per paternal one. By default the pilot's, or 1."
    )
    size: Annotated[Literal["quick", "full"], Lowered] = Field("quick", description="How much to simulate.")
    seed: int = Field(0, ge=0, description="Seed of the simulations.")

    def samples(self, replicates: int) -> int:
        return 2 * (replicates + self.inbreds)

    def cost(self, replicates: int, depth: float) -> float:
        return self.samples(replicates) * (self.sample_cost + depth * self.million_reads_cost)

    def affordable_depth(self, replicates: int) -> float:
        return (self.budget / self.samples(replicates) - self.sample_cost) / self.million_reads_cost


def read_plan(**parameters: Any) -> Plan:
    """Check the parameters. Raises `InputError` with the first that is wrong."""
    try:
        plan = Plan(**parameters)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        if key not in Plan.model_fields:
            raise InputError(f"The planner has no `{key}`.{suggestion(key, Plan.model_fields)}") from None
        reason, meaning = first["msg"].replace("Input", "it", 1), Plan.model_fields[key].description
        raise InputError(f"`{key}` is {first['input']!r:.100}, but {reason}. ({meaning})") from None
    for key in ("level", "pilot_depth"):
        if plan.pilot is None and getattr(plan, key) is not None:
            raise InputError(f"`{key}` describes a pilot. Give the run's folder as `pilot`, or remove `{key}`.")
    for key in ("rho", "allelic_share"):
        if plan.pilot is not None and getattr(plan, key) is not None:
            raise InputError(f"The pilot gives each gene's `{key}`. Remove `{key}` or `pilot`.")
    least = plan.cost(LEAST_REPLICATES, LEAST_DEPTH)
    if plan.budget < least:
        raise InputError(
            f"`budget` is {plan.budget:,g}, but the smallest study ({plan.samples(LEAST_REPLICATES)} samples "
            f"of {LEAST_DEPTH} million reads) costs {least:,g}. Raise it, or check the two costs."
        )
    return plan
