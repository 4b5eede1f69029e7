import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import trecase
from trecase import InputError
from trecase.readers import load

FEATURECOUNTS = "Geneid Chr Start End Strand Length {}\ng1 X;X 301;11 400;99 +;+ 189 {}\n"
PHASER = "contig start stop name aCount bCount gw_phased bam\n"
STAR = "N_unmapped 9 9 9\nN_multimapping 9 9 9\nN_noFeature 9 900 9\nN_ambiguous 9 9 9\n"
GENOMES = {"genome1": "B6", "genome2": "CAST"}


@pytest.fixture(scope="module")
def calls(writer):
    return trecase.fit(load(writer.write("long"))).set_index("gene")


def test_every_format_gives_the_same_counts_and_calls(writer, each_format, calls):
    read = load(writer.write(each_format))
    assert list(read.genes["gene"]) == list(writer.genes)
    for name in ("total", "a", "b"):
        assert_array_equal(getattr(read, name), getattr(writer.truth, name))
    assert all(path.is_file() for path in read.files)
    assert (calls["imprinting"].iloc[:5] == "paternal").all()
    assert list(trecase.fit(read)["imprinting"]) == list(calls["imprinting"])


@pytest.mark.parametrize("name", ["emase_estimates", "salmon_estimates"])
def test_em_estimates_alone_give_totals_and_no_allele_counts(writer, name):
    read = load(writer.write(name))
    assert_array_equal(read.total, writer.truth.total)
    assert np.isnan(read.a).all()
    assert any("not observed reads" in note for note in read.notes)


def test_rounded_em_estimates_in_a_plain_table_are_refused(writer):
    rng = np.random.default_rng(0)
    share = np.where(rng.random((300, 1)) < 0.3, 0.5, rng.binomial(6, 0.5, writer.total.shape) / 6)
    b = (writer.total * share).round()
    with pytest.raises(InputError, match="equal counts"):
        load(writer.common | {"counts": {"total": writer.total, "B6": writer.total - b, "CAST": b}})


@pytest.mark.parametrize("name", ["snpsplit", "htseq", "phaser", "sam_compare", "bayesase", "emase", "salmon"])
def test_a_tools_alleles_are_never_guessed(writer, name):
    with pytest.raises(InputError, match="`alleles: "):
        load(writer.write(name) | {"alleles": {}})


def test_strains_named_like_a_tools_alleles_are_not_guessed_either(study):
    with pytest.raises(InputError, match="`alleles: "):
        study(counts=PHASER + "1 0 9 g1 4 1 1 s1\n", samples="sample mother father\ns1 A B\n")


def test_phaser_rows_not_phased_genome_wide_are_missing(study):
    rows = "X 0 9 g1 40 10 1 s1\nX 0 9 g1 30 0 0 s2\n7 9 99 g2 3 9 1 s2\n7 9 99 g2 0 0 nan s1\n"
    read = study(counts=PHASER + rows, alleles={"a": "maternal", "b": "paternal"})
    assert_array_equal(read.a, [[40, np.nan], [np.nan, 9]])
    assert list(read.kind) == ["x", "autosome"]
    assert any("1 of phASER's 3 rows" in note for note in read.notes)


def test_phaser_without_the_phasing_flag_is_refused(study):
    with pytest.raises(InputError, match="gw_phased"):
        study(counts="contig start stop name aCount bCount\n1 0 9 g1 4 1\n")


def test_featurecounts_places_genes_and_never_adds_the_flagged_total_to_its_parts(study):
    titles = " ".join(f"b/s{i}.{x}.bam" for i in (1, 2) for x in (*GENOMES, "unassigned", "allele_flagged"))
    read = study(counts=FEATURECOUNTS.format(titles, "4 1 10 16 2 3 20 25"), alleles=GENOMES)
    assert (read.total.tolist(), read.a.tolist()) == ([[16, 25]], [[4, 2]])
    assert read.genes.loc[0, ["chrom", "start", "end"]].tolist() == ["X", 11, 400]


@pytest.mark.parametrize(("version", "expected"), [("2.0.1", 40), ("2.0.3", 20)])
def test_featurecounts_mates_count_as_one_fragment(study, version, expected):
    above = f'#~Program:featureCounts~v{version};~Command:"featureCounts"~"-p"\n'
    assert study(counts=above + FEATURECOUNTS.format("s1.bam s2.bam", "40 8")).total[0, 0] == expected


def test_bam_paths_find_their_own_sample_only(study):
    titles = "s1_2.bam s10.bam /data/s2/Aligned.out.bam s1Aligned.sortedByCoord.out.bam"
    assert study(counts=FEATURECOUNTS.format(titles, "1 2 3 4")).total.tolist() == [[4, 3]]


def test_headerless_tables_lose_no_gene_and_keep_no_summary_row(study, put):
    put("s1.txt", "g1 5\ng2 6\n__no_feature 900\n__alignment_not_unique 80\n")
    put("s2.txt", "g1 Abc 7\ng2 Def 8\nno_feature  900\n")
    read = study(counts="{sample}.txt")
    assert (list(read.genes["gene"]), read.total.tolist()) == (["g1", "g2"], [[5, 7], [6, 8]])


def test_a_header_only_file_among_six_is_named(writer_of, tmp_path):
    settings = writer_of(tmp_path, 6, 3).write("asereadcounter")
    path = tmp_path / "ase/CASTxB6_rep2.table"
    path.write_text(path.read_text().splitlines()[0])
    with pytest.raises(InputError, match=r"CASTxB6_rep2\.table has a header and no rows"):
        load(settings)


@pytest.mark.parametrize(
    ("second", "expected", "said"),
    [
        ("203 4 200", [100, 200], "are reverse"),
        ("203 200 4", [100, 200], "differ"),
        ("203 99 105", [101, 203], "differ"),
    ],
)
def test_star_reads_the_column_that_fits_the_library(study, put, second, expected, said):
    put("s1.tab", STAR + "g1 101 2 100\n")
    put("s2.tab", STAR + f"g1 {second}\n")
    read = study(counts="{sample}.tab")
    assert read.total.tolist() == [expected]
    assert any(said in note for note in read.notes)
    with pytest.raises(InputError, match="antisense"):
        study(counts="{sample}.tab", strandedness="forward")


@pytest.mark.parametrize("name", ["s1.genes.tpm", "s1.isoforms.expected_read_counts", "s1.renamed"])
def test_emase_tpms_and_isoforms_are_refused(study, put, name):
    table = "locus A B total\ng1 1.2 2.1 3.3\ng2 1.3 2.1 3.4\ng3 999990.3 3 999993.3\n"
    with pytest.raises(InputError, match="expected_read_counts"):
        study(counts=put(name, table))


def test_a_transcript_without_its_other_allele_does_not_look_monoallelic(study, put):
    names = ["ENSMUST00000000001.4_L", "ENSMUST00000000001.4_R", "t2_L", "t3_L", "t3_R"]
    for sample in ("s1", "s2"):
        put(f"{sample}/quant.sf", "Name NumReads\n" + "".join(f"{name} 50.2\n" for name in names))
        put(f"{sample}/aux_info/ambig_info.tsv", "UniqueCount AmbigCount\n4 9\n1 9\n50 0\n2 9\n3 9\n")
    genes = "ENSMUST00000000001 g1\nt2 g2\nt3 g3\n"
    read = study(counts="{sample}/quant.sf", transcripts=genes, alleles={"L": "B6", "R": "CAST"})
    assert (read.total[:, 0].tolist(), read.b[0, 0]) == ([100, 50, 100], 1)
    assert_array_equal(read.a[:, 0], [4, np.nan, 2])


def test_rxseq_matrices_must_nest_and_need_no_alleles_for_inbreds(study):
    sheet = "sample mother father\ns1 B6 CAST\ns2 B6 B6\n"
    y, n, b = (pd.DataFrame(x, ["g1"]) for x in ({"s1": 90, "s2": 80}, {"s1": 50}, {"s1": 10}))
    read = study(counts={"y": y, "n": n, "n0B": b}, samples=sheet, strains=["B6", "CAST"])
    assert_array_equal(read.a, [[40, np.nan]])
    with pytest.raises(InputError, match="more reads of one allele"):
        study(counts={"y": y, "n": b, "n0B": n}, samples=sheet, strains=["B6", "CAST"])
    with pytest.raises(InputError, match="strains"):
        study(counts={"y": y, "n": n, "n0B": b}, samples=sheet)


def test_exchanged_files_are_caught_by_the_name_inside(study, put):
    put("s1.txt", FEATURECOUNTS.format("bam/s2.bam", 5))
    put("s2.txt", FEATURECOUNTS.format("bam/s1.bam", 6))
    with pytest.raises(InputError, match="file of sample s1, but its counts are headed bam/s2"):
        study(counts="{sample}.txt")


def test_a_first_row_without_a_number_is_not_taken_for_a_header(study, put):
    put("s1.txt", "Abc NA\nDef 6\n")
    put("s2.txt", "g1 #REF!\ng2 8\n")
    assert list(study(counts="s1.txt", samples="sample mother father\ns1 A B\n").genes["gene"]) == [
        "Abc",
        "Def",
    ]
    with pytest.raises(InputError, match=r"s2\.txt"):
        study(counts="{sample}.txt")
