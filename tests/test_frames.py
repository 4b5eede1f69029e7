import numpy as np
import pandas as pd

import trecase
from trecase import bundled, frames
from trecase.report.handover import Results


def test_large_tables_hold_the_same_and_can_be_edited(monkeypatch, tmp_path):
    experiment = trecase.load(bundled.ROOT / "params/tissues.yaml").select(genes=slice(200))
    small = trecase.fit(experiment)
    monkeypatch.setattr(frames, "_LARGE", 0)
    large = Results(tmp_path, experiment, "").write("genes", trecase.fit(experiment))
    for table in (large, Results(tmp_path, experiment, "").read("genes")):
        pd.testing.assert_frame_equal(table, small)
        empty = table.columns[table.isna().all() & (table.dtypes == np.float64)]
        assert np.shares_memory(table[empty[0]].to_numpy(), table[empty[1]].to_numpy())
        table.loc[0, empty[0]] = 1.0
        assert table[empty].count().sum() == 1
        table.loc[0, "mean_total"] = -1.0
    pd.testing.assert_frame_equal(Results(tmp_path, experiment, "").read("genes"), small)
