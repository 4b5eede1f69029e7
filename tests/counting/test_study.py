"""From a settings file to an `Experiment`: known truth, the cache, the ways to give SNPs, and the errors."""

import os
import shutil

import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

import trecase
from aligned import by_gene, write_bam, write_study
from shared_data import ROOT
from trecase.cli import app
from trecase.columns import GENES
from trecase.counting import cache
from trecase.notebook.explorer import gene_explorer
from trecase.plots.gene import along_gene
from trecase.report.methods import _counting
from trecase.simulation import draw_counts, realistic_genome, sample_sheet
from trecase.simulation.reads import write_alignments
from trecase.tables.counts import gene_snps

EXONS = [("1", 101, 400, "+", "sense"), ("1", 601, 700, "+", "sense"), ("1", 301, 400, "-", "antisense")]
SNPS = {("1", 110): "AC", ("1", 310): "GT", ("1", 510): "GT"}
LENGTHS = {"chr1": 1000}


def reads(size, position, base, flag=0):
    """Reads of 20 bases, of which the tenth is `base`."""
    line = (flag, "chr1", position - 9, 60, "20M", "*", 0, 0, f"{'A' * 9}{base}{'A' * 10}", "I" * 20)
    return [(f"r{position}{base}{i}", *line) for i in range(size)]


@pytest.fixture
def small(tmp_path):
    write_bam(tmp_path / "s.bam", LENGTHS, reads(3, 110, "A") + reads(2, 110, "C"))
    return write_study(tmp_path, EXONS, SNPS)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    study = draw_counts(realistic_genome(30, seed=1).assign(mean=250.0), sample_sheet(2, 2, inbreds=1), seed=1)
    truth = write_alignments(study, folder)
    with (folder / "study.yaml").open("a") as stream:
        stream.write("count_cache: kept\n")
    return folder, truth


def test_the_command_writes_the_true_counts(simulated, tmp_path):
    folder, truth = simulated
    result = CliRunner().invoke(app, ["count", str(folder / "study.yaml"), "--output", str(tmp_path)])
    assert result.exit_code == 0, result.output
    counts = pd.read_csv(tmp_path / "counts.tsv", sep="\t")
    assert list(counts) == list(truth)
    counts, truth = (x.set_index(["gene", "sample"]).sort_index() for x in (counts, truth))
    assert counts["total"].equals(truth["total"])
    assert ((counts - truth).abs().sum() < 0.01 * truth.sum()).all()
    snps = pd.read_csv(tmp_path / "snps.tsv", sep="\t")
    assert list(snps) == ["chrom", "position", "sample", "gene", *list(truth)[1:], "problem"]
    assert set(pd.read_csv(tmp_path / "files.tsv", sep="\t")["strandedness"]) == {"reverse"}
    direct = trecase.load(folder / "study.yaml")
    again = trecase.load(folder / "study.yaml", overrides={"counts": str(tmp_path / "counts.tsv"), "vcf": ""})
    assert np.array_equal(direct.b, again.b) and np.array_equal(direct.total, again.total)


def test_dask_gives_the_same_counts(small):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", silence_logs=50, dashboard_address=None) as cluster:
        assert by_gene(trecase.load(small | {"scheduler": cluster.scheduler_address}))["sense", "b"] == 2


def test_shifted_snps_are_another_assembly(simulated, tmp_path):
    folder = simulated[0]
    vcf = pd.read_csv(folder / "strains.vcf", sep="\t", skiprows=20)
    vcf.assign(POS=vcf["POS"] + 3).to_csv(tmp_path / "other.vcf", sep="\t", index=False)
    with pytest.raises(trecase.InputError, match=r"\.bam: at \d+% of the SNPs .* another assembly"):
        trecase.load(folder / "study.yaml", overrides={"vcf": str(tmp_path / "other.vcf")})


@pytest.mark.parametrize(("sense", "way"), [(0, "forward"), (16, "reverse")])
def test_strandedness_parts_antisense_genes(small, tmp_path, sense, way):
    lines = reads(40, 110, "A", sense) + reads(5, 310, "G", sense) + reads(7, 310, "T", 16 - sense)
    write_bam(tmp_path / "s.bam", LENGTHS, lines)
    experiment = trecase.load(small)
    assert experiment.counting.record.strandedness == {way: 1}
    assert by_gene(experiment) == {
        ("sense", "total"): 45,
        ("sense", "a"): 45,
        ("antisense", "total"): 7,
        ("antisense", "b"): 7,
    }
    assert by_gene(trecase.load(small | {"strandedness": "unstranded"})) == {("sense", "total"): 40, ("sense", "a"): 40}
    with pytest.raises(trecase.InputError, match=f"but the reads are {way}"):
        trecase.load(small | {"strandedness": "forward" if sense else "reverse"})


def test_gene_bodies_count_introns(small, tmp_path):
    write_bam(tmp_path / "s.bam", LENGTHS, reads(1, 110, "A") + reads(4, 510, "T"))
    assert by_gene(trecase.load(small)) == {("sense", "total"): 1, ("sense", "a"): 1}
    assert by_gene(trecase.load(small | {"count_over": "gene_bodies"}))["sense", "b"] == 4


def test_a_samples_files_are_added_once_each(small, tmp_path):
    shutil.copy(tmp_path / "s.bam", tmp_path / "s_L2.bam")
    assert (
        by_gene(trecase.load(small | {"counts": [small["counts"], str(tmp_path / "{sample}*.bam")]}))["sense", "a"] == 6
    )


def test_counts_are_reused_only_for_the_same_files_and_rules(small, tmp_path, monkeypatch):
    passes, tally_file = [], cache.tally_file
    monkeypatch.setattr(cache, "tally_file", lambda job, stop: passes.append(job) or tally_file(job))

    def counts_again(**changes):
        before = len(passes)
        trecase.load(small | changes)
        return len(passes) > before

    assert counts_again()
    assert not counts_again(fdr=0.1, threads=1, strandedness="forward", keep_false_snps=True)
    assert counts_again(min_mapq=30) and counts_again(count_over="gene_bodies") and counts_again(strains=["B", "A"])
    times = (tmp_path / "s.bam").stat()
    write_bam(tmp_path / "s.bam", LENGTHS, reads(2, 110, "A") + reads(3, 110, "C"))
    os.utime(tmp_path / "s.bam", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert by_gene(trecase.load(small))["sense", "a"] == 2
    write_study(tmp_path, EXONS, {("1", 110): "CA"})
    assert by_gene(trecase.load(small))["sense", "a"] == 3
    for entry in (tmp_path / "kept").iterdir():
        entry.write_bytes(entry.read_bytes()[:200])
    assert counts_again()


def test_the_cache_loses_only_its_own_unused_entries(small, tmp_path, capsys):
    trecase.load(small)
    used = set((tmp_path / "kept").iterdir())
    trecase.load(small | {"min_mapq": 30})
    (mine := tmp_path / "kept/mine.npz").touch()
    for entry in (tmp_path / "kept").iterdir():
        os.utime(entry, (0, 0))
    capsys.readouterr()
    trecase.load(small)
    assert set((tmp_path / "kept").iterdir()) == {*used, mine}
    assert "Counting" not in capsys.readouterr().err


def test_an_interrupted_run_keeps_the_files_that_were_done(small, tmp_path, monkeypatch, capsys):
    settings = write_study(tmp_path, EXONS, SNPS, [("s", "A", "B"), ("t", "B", "A")]) | {"threads": 1}
    shutil.copy(tmp_path / "s.bam", tmp_path / "t.bam")
    write = cache.Cache.write

    def write_and_stop(self, key, arrays):
        write(self, key, arrays)
        if isinstance(arrays, cache.Tally):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(cache.Cache, "write", write_and_stop)
        trecase.load(settings)
    assert trecase.load(settings).total[0].tolist() == [5, 5]
    assert "Counting 1 file; 1 more" in capsys.readouterr().err


VCF = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (f"{VCF}A\tB\nchr1\t110\t.\tC\tA\t.\t.\t.\tGT\t1/1\t0/0\n", {}),
        (f"{VCF}B\tA\n1\t110\t.\tG\tA,C\t.\t.\t.\tGT\t2/2\t1/1\n", {}),
        (f"{VCF}A\n1\t110\t.\tC\tA\t.\t.\t.\tGT\t1/1\n", {"B": "reference"}),
        ("chrom\tposition\tB\tA\r\n1\t110\tc\ta\r\n1\t120\tA\tAT\r\n", {}),
        ("chr,pos,ref,alt\n1,110,A,C\n", {"A": "ref", "B": "alt"}),
        ('SNPs of 2020\n"chrom";"position";"A";"B"\n"1";110.0;"A";"C"\n', {}),
        ("Chr1\t109\t110\tC>A\n", {"B": "reference"}),
    ],
)
def test_ways_to_give_the_snps(small, tmp_path, text, columns):
    (tmp_path / "snps.vcf").write_text(text)
    experiment = trecase.load(small | {"vcf_samples": columns})
    assert by_gene(experiment) == {("sense", "total"): 5, ("sense", "a"): 3, ("sense", "b"): 2}


def test_a_listed_position_may_have_thousands_but_no_fraction(tmp_path):
    settings = write_study(tmp_path, [("1", 1101, 1400, "+", "g")], SNPS)
    write_bam(tmp_path / "s.bam", {"chr1": 2000}, reads(3, 1110, "A") + reads(2, 1110, "C"))
    (tmp_path / "snps.vcf").write_text("chrom\tposition\tA\tB\n1\t1,110\tA\tC\n")
    assert by_gene(trecase.load(settings)) == {("g", "total"): 5, ("g", "a"): 3, ("g", "b"): 2}
    (tmp_path / "snps.vcf").write_text("chrom\tposition\tA\tB\n1\t1110.5\tA\tC\n")
    with pytest.raises(trecase.InputError, match="line 2: `position`"):
        trecase.load(settings)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("snps.vcf", "\tB\n", "\tC\n", r"snps.vcf has no column `B`"),
        ("snps.vcf", "\n1\t", "\nNC_1\t", r"snps.vcf: none of its sites \(on NC_1\)"),
        ("snps.vcf", "1/1", "0/1", r"snps.vcf: none of its 2 sites"),
        ("snps.vcf", "#CHROM", "##contig=<ID=1,length=999>\n#CHROM", r"s.bam is of another assembly.*snps.vcf has 999"),
        ("genes.gtf", "1\t.\texon", "I\t.\texon", r"s.bam: none of its chromosomes \(chr1\)"),
        ("genes.gtf", "700", "7000", r"s.bam is of another assembly.*genes.gtf"),
        ("samples.tsv", "s\tA", "t\tA", r"t.bam: no such file"),
    ],
)
def test_errors_name_the_file_and_the_cause(small, tmp_path, file, old, new, message):
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    with pytest.raises(trecase.InputError, match=message):
        trecase.load(small)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (reads(5, 110, "A", 1024), "5 duplicate"),
        (reads(5, 110, "="), "`=` in place of bases"),
        (reads(60, 110, "A", 65) + reads(60, 110, "C", 129), "different names"),
    ],
)
def test_reads_that_cannot_be_counted(small, tmp_path, lines, message):
    write_bam(tmp_path / "s.bam", LENGTHS, lines)
    with pytest.raises(trecase.InputError, match=message):
        trecase.load(small)


def test_the_explorer_shows_the_snps_along_a_gene(simulated):
    experiment = trecase.load(simulated[0] / "study.yaml")
    checked, gene = trecase.check(experiment), experiment.genes["gene"][0]
    used, snps = gene_snps(experiment, checked, gene), experiment.counting.snps
    in_f1s = snps["sample"].isin(checked["sample"][experiment.f1])
    assert used["b"].sum() == snps["b"][in_f1s & (snps["gene"] == gene)].sum()
    dots = along_gene(experiment, checked, gene, ax=Figure().subplots()).collections[0].get_offsets()
    assert np.allclose(dots, np.column_stack([used["position"], used["b"] / (used["a"] + used["b"])]))
    fitted = pd.DataFrame(dict.fromkeys(GENES, np.nan) | {"gene": [gene], "symbol": ""})
    assert b"Position on 1" in bytes(gene_explorer(experiment, checked, fitted).children[1].value)


def test_the_methods_follow_the_record(small):
    text = " ".join(_counting(trecase.load(small | {"keep_duplicates": True, "min_mapq": 30}).counting.record))
    assert "unstranded" in text and "quality below 30" in text and "at 1 SNP " in text
    assert "duplicates" not in text and "WASP" not in text


def test_the_first_notebook_shows_where_the_reads_went(simulated, tmp_path):
    cells = [cell.source for cell in nbformat.read(ROOT / "notebooks/01_qc.ipynb", 4).cells if cell.cell_type == "code"]
    variables = {"settings_file": str(simulated[0] / "study.yaml"), "output": tmp_path}
    exec("\n".join([cells[1], *(cell for cell in cells if "experiment.counting" in cell)]), variables)
    assert "First read is sense" in (tmp_path / "figures/counting.svg").read_text()
    assert pd.read_csv(tmp_path / "results/files.tsv", sep="\t")["pairs"].sum() == simulated[1]["total"].sum()
