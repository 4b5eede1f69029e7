import re
from pathlib import Path

import pandas as pd
import pytest
import yaml
from numpy.testing import assert_array_equal

from aligned import write_bam, write_study
from trecase import InputError
from trecase.readers import load
from trecase.readers.draft import draft


@pytest.mark.parametrize(
    "name",
    ["long", "parental", "tidy", "wide", "snpsplit", "htseq", "sam_compare", "bayesase", "emase", "salmon"],
)
def test_a_draft_needs_only_what_the_files_cannot_say(writer, name, tmp_path):
    known = writer.write(name)
    counts = known["counts"].format(sample=writer.samples[0]).replace("*", "genome1")
    settings, sheet = draft(counts, tmp_path / "my study")
    with pytest.raises(InputError, match="line 2: `mother` is empty"):
        load(settings)
    rows = pd.read_csv(sheet, sep="\t")
    assert sorted(rows["sample"]) == writer.samples
    parents = rows["sample"].str.extract("(?P<mother>.+)x(?P<father>.+)_")
    rows.assign(**parents).to_csv(sheet, sep="\t", index=False)
    assert set(yaml.safe_load(settings.read_text()).get("alleles", {})) == set(known.get("alleles", {}))
    read = load(settings, overrides={key: known.get(key) for key in ("alleles", "transcripts")})
    assert_array_equal(read.a, writer.truth.a)
    assert_array_equal(read.total, writer.truth.total)


@pytest.mark.parametrize(
    ("counts", "samples"),
    [
        ("gene wt_1 wt_2 ko_1 ko_2\ng1 1 2 3 4\n", ["wt_1", "wt_2", "ko_1", "ko_2"]),
        ("gene mat_r1 pat_r1 pat_r2 mat_r2\ng1 1 2 3 4\n", ["r1", "r2"]),
        ("gene line rep total\ng1 wt 1 5\ng1 wt 2 6\ng1 ko 1 7\n", ["wt_1", "wt_2", "ko_1"]),
    ],
)
def test_samples_are_found(put, tmp_path, counts, samples):
    _, sheet = draft(tmp_path / put("counts.tsv", counts), tmp_path)
    assert list(pd.read_csv(sheet, sep="\t")["sample"]) == samples


@pytest.mark.parametrize("name", ["study.yaml", "samples.tsv"])
def test_nothing_is_overwritten(writer, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=re.escape(f"{name} already exists")):
        draft(Path(writer.common["counts"]), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("pattern", ["{sample}.sorted.bam", "{sample}_Aligned.out.bam", "{sample}/Aligned.out.bam"])
def test_a_draft_from_alignments(tmp_path, pattern):
    names = ["BxC.1", "BxC.2"]
    for name in names:
        (path := tmp_path / "bam" / pattern.format(sample=name)).parent.mkdir(parents=True, exist_ok=True)
        write_bam(path, {"1": 1000}, [("r", 0, "1", 101, 60, "10M", "*", 0, 0, "A" * 10, "I" * 10)])
        Path(f"{path}.bai").touch()
    with pytest.raises(InputError, match="no such file"):
        draft(tmp_path / "absent.bam", tmp_path / "mine")
    settings, sheet = draft(path, tmp_path / "mine")
    pd.read_csv(sheet, sep="\t").assign(mother="A", father="B").to_csv(sheet, sep="\t", index=False)
    with pytest.raises(InputError, match="set `vcf`"):
        load(settings)
    known = write_study(tmp_path, [("1", 101, 400, "+", "g")], {("1", 110): "AC"})
    read = load(settings, overrides={key: str(known[key]) for key in ("vcf", "genes", "count_cache")})
    assert (list(read.samples["sample"]), read.a.tolist()) == (names, [[1, 1]])
