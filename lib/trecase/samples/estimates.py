"""The stage that estimates what belongs to a sample: size, shift, skew, maternal tissue and noise."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from trecase.errors import InputError
from trecase.records import Applied, PoorLibrary, SampleRecord
from trecase.samples.checks import Checked
from trecase.samples.layout import is_quantity
from trecase.samples.study import Study

_NOTABLE_MISASSIGNMENT = 0.1  # in log odds


@dataclass(frozen=True, eq=False)
class Estimates:
    """The samples that passed the checks, by level of `split_by`, with their estimates."""

    checked: Checked
    levels: dict[str, Study]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per row of the sheet, as `samples.tsv`. A row that was added up has the estimates of its sum."""
        checks, experiment = self.checked.table, self.checked.experiment
        labels = experiment.level_labels.assign(**experiment.samples[["mother", "father", "sex", "assay"]])
        by_sample = pd.concat(map(_columns, self.levels.values())).drop_duplicates("sample").set_index("sample")
        table = checks[["sample", "used", "problem", "added_to"]]
        table = table.join(labels)
        table = table.join(by_sample.reindex(checks["sample"].iloc[self.checked.into]).reset_index(drop=True))
        return table.join(checks.drop(columns=table.columns, errors="ignore"))

    @cached_property
    def applied(self) -> dict[str, Applied]:
        return {name: Applied(_record(study)) for name, study in self.levels.items()}

    def usable(self) -> dict[str, Study]:
        """`levels`, or an error if the checks have left nothing to fit."""
        experiment, checks = self.checked.experiment, self.checked.table
        has_f1 = (experiment.rna & experiment.f1).any()
        if checks["used"][experiment.rna & (experiment.f1 | ~has_f1)].any():
            return self.levels
        problems = checks[~checks["used"]].drop_duplicates("problem").head(3)
        raise InputError(
            f"No {'F1' if has_f1 else 'RNA'} sample passed the checks. "
            "Correct the sheet, or override with `keep_samples`."
            + "".join(f"\n  {row.sample}: {row.problem}" for row in problems.itertuples())
        )


def estimate_samples(checked: Checked) -> Estimates:
    """Estimate, for the samples that passed the checks, what the settings' `method` corrects for."""
    return Estimates(checked, checked.studies)


def _columns(study: Study) -> pd.DataFrame:
    centring, layout, skew = study.centring, study.layout, study.skew
    typical_b = expit(centring.toward_b + centring.paternal * layout.toward_b)
    return pd.DataFrame(
        {
            "sample": study.experiment.samples["sample"],
            "tau": skew.tau,
            "tau_low": skew.low,
            "tau_high": skew.high,
            "tau_genes": skew.genes,
            "centre": np.where(layout.alleles & centring.estimated, typical_b, np.nan),
            "maternal_tissue": study.maternal_tissue,
            "size_factor": np.where(layout.totals, np.exp(study.log_sizes), np.nan),
            "allelic_noise": study.allelic_noise.ratio,
            "total_noise": study.total_noise.ratio,
        }
    )


def _record(study: Study) -> SampleRecord:
    experiment, layout, balance, centring = study.experiment, study.layout, study.balance, study.centring
    sheet, tau = experiment.samples, study.skew.tau
    toward_b, paternal = (centring.toward_b, study.centre) if centring.estimated else balance[:2]
    noises: dict[Any, Any] = {"alleles": study.allelic_noise, "totals": study.total_noise}
    females = layout.alleles & ~layout.male & (experiment.kind == "x").any()
    return SampleRecord(
        library_sizes=study.library_sizes.source if layout.totals.any() else None,
        gc=study.gc is not None,
        covariates={
            name: "quantity" if is_quantity(sheet[name][experiment.rna]) else "categories"
            for name in experiment.settings.covariates
        },
        bias_sources=pd.Series(study.bias_source).value_counts().to_dict() if layout.alleles.any() else {},
        misassigned=int(np.sum(np.abs(study.misassignment) > _NOTABLE_MISASSIGNMENT)),
        centred=centring.estimated,
        share_b=_share(toward_b),
        maternal_share=_share(logit(layout.dose) - paternal) if layout.reciprocal else None,
        panel=balance.panel,
        poor_libraries=tuple(
            PoorLibrary(sheet["sample"].iloc[k], counts, float(noise.ratio[k]))
            for counts, noise in noises.items()
            for k in np.flatnonzero(noise.poor)
        ),
        weighted=study.weighted,
        skew_corrected=int(np.sum(females & study.x_layout.alleles)),
        skew_unknown=int(np.sum(females & np.isnan(tau))),
        fully_skewed=int(np.sum(females & np.isfinite(tau) & ~study.x_layout.alleles)),
    )


def _share(log_odds: float) -> float | None:
    return float(expit(log_odds)) if np.isfinite(log_odds) else None
