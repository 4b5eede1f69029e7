"""What the counting tools and annotations really write, and the remedy for each file that cannot be used."""

import gzip
import struct

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_array_equal

from trecase import InputError
from trecase.readers import load
from trecase.readers.draft import draft
from trecase.report.exports import track

SIDES = {"L": "B6", "R": "CAST"}
RECIPROCAL = ["B6 CAST"] * 3 + ["CAST B6"] * 3


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-pBC", 20),
        ("-BCp", 20),
        ("-BpT4", 20),
        ("-p -B -C", 20),
        ("-pBC --countReadPairs", 40),
        ("-p --countRead", 40),
        ("-tpseudogene --primary -o pairs", 40),
    ],
)
def test_featurecounts_options_are_read_as_getopt_does(study, options, expected):
    command = "~".join(f'"{word}"' for word in ["featureCounts", *options.split()])
    table = "Geneid Chr Start End Strand Length s1.bam s2.bam\ng1 1 1 9 + 9 40 8\n"
    assert study(counts=f"#~Program:featureCounts~v2.0.3;~Command:{command}\n{table}").total[0, 0] == expected


@pytest.mark.parametrize(("mates", "refused"), [(1, False), (2, True)])
def test_kallisto_bus_must_count_fragments(study, put, mates, refused):
    records = b"".join(struct.pack("<QQiIII", 0, 0, i, n * mates, 0, 0) for i, n in enumerate([30, 10, 60]))
    for sample in ("s1", "s2"):
        put(f"{sample}/abundance.tsv", "target_id est_counts\nt_L 75\nt_R 25\n")
        put(f"{sample}/transcripts.txt", "t_L\nt_R\n")
        put(f"{sample}/matrix.ec", "0 0\n1 1\n2 0,1\n")
        put(f"{sample}/output.bus", b"BUS\0" + struct.pack("<4I", 1, 16, 1, 0) + records)
    settings = {"counts": "{sample}/abundance.tsv", "transcripts": "t g1\n", "alleles": SIDES}
    if refused:
        with pytest.raises(InputError, match=r"200 reads.* 100.*-x bulk --paired"):
            study(**settings)
    else:
        assert study(**settings).a[0, 0] == 30


def test_salmon_without_its_hard_filter_is_reported(study, put):
    for sample, option in (("s1", "hardFilter"), ("s2", "dumpEq")):
        put(f"{sample}/quant.sf", "Name NumReads\nt_L 75\nt_R 25\n")
        put(f"{sample}/aux_info/ambig_info.tsv", "UniqueCount AmbigCount\n9 88\n3 88\n")
        put(f"{sample}/cmd_info.json", f'{{"{option}": []}}')
    notes = " ".join(study(counts="{sample}/quant.sf", transcripts="t g1\n", alleles=SIDES).notes)
    assert "ran without --hardFilter (s2)" in notes
    assert "12 were found, 12.0% of all reads" in notes


def test_emases_older_names(study, put):
    for sample in ("s1", "s2"):
        put(f"{sample}.genes.effective_read_counts", "locus L R total\ng1 75.5 24.5 100\n")
        put(f"{sample}.genes.alignment_counts", "locus aln_L aln_R uniq_L uniq_R locus_uniq\ng1 90 70 30 10 100\n")
    assert study(counts="{sample}.genes.effective_read_counts", alleles=SIDES).a.tolist() == [[30, 30]]


@pytest.mark.parametrize("prefix", ["", "gene-"])
def test_refseq_ids_and_a_calls_own_filter(study, put, prefix):
    gff, vcf, table = "", "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT B6 CAST\n", ""
    for i, call in enumerate(["1/1:lowDP", "1/1:PASS", "1/1:.", "1/1"]):
        place = f"NC_000086.8 RefSeq {{}} {1000 * i + 1} {1000 * i + 900} . + . ".format
        gff += f"{place('gene')}ID=gene-G{i};Name=G{i}\n{place('mRNA')}ID=rna-NM_{i}.1;Parent=gene-G{i}\n"
        gff += f"{place('exon')}ID=exon-NM_{i}.1-1;Parent=rna-NM_{i}.1\n"
        vcf += f"NC_000086.8 {1000 * i + 50} . A G 99 PASS . GT:FT 0/0:PASS {call}\n"
        table += f"NC_000086.8 {1000 * i + 50} A G 30 10\n"
    for sample in ("s1", "s2"):
        put(f"{sample}.table", "contig position refAllele altAllele refCount altCount\n" + table)
        put(f"{sample}.txt", "".join(f"{prefix}G{i} 200\n" for i in range(4)))
        put(f"{sample}/quant.sf", "Name NumReads\nNM_0.1 5\nrna-NM_1.1 6\nNM_2.2 7\n")
    put("strains.vcf.bgz", gzip.compress(vcf.replace(" ", "\t").encode(), mtime=0))
    counts = {"total": "{sample}.txt", "alleles": "{sample}.table"}
    read = study(counts=counts, genes=put("genes.gff", gff), vcf="strains.vcf.bgz")
    assert_array_equal([read.total[:, 0], read.a[:, 0]], [[200] * 4, [np.nan, 30, 30, 30]])
    assert any("no allele counts: G0" in note for note in read.notes)
    assert (set(read.kind), set(read.genes["accession"])) == ({"x"}, {"NC_000086.8"})
    assert study(counts="{sample}/quant.sf", genes="genes.gff").total[:, 0].tolist() == [5, 6, 7]


def phased(study, seed, parents, *, imprinted=0.0, swapped=0.0, mislabelled=False, chromosomes=10):
    """200 genes, of which 40 favour a strain or a parent. Each sample's chromosomes are `swapped` at this rate."""
    rng, genes = np.random.default_rng(seed), np.arange(200)
    chrom, effect = genes % chromosomes, np.where(genes < 40, rng.choice([-0.35, 0.35], 200), 0)
    by_parent, rows = rng.random(200) < imprinted, []
    for i, cross in enumerate(parents):
        turned = (cross == "CAST B6") != (mislabelled and i == 0)
        a = rng.binomial(200, 0.5 + np.where(by_parent & turned, -effect, effect) + rng.normal(0, 0.03, 200))
        a = np.where((rng.random(chromosomes) < swapped)[chrom], 200 - a, a)
        rows += [f"{chrom[g]} 0 9 g{g} {a[g]} {200 - a[g]} 1 s{i}\n" for g in genes]
    return study(
        counts="contig start stop name aCount bCount gw_phased bam\n" + "".join(rows),
        samples="sample mother father\n" + "".join(f"s{i} {cross}\n" for i, cross in enumerate(parents)),
        alleles={"a": "B6", "b": "CAST"},
    )


@pytest.mark.parametrize("imprinted", [0, 0.5, 1])
@pytest.mark.parametrize("seed", range(2))
def test_phases_that_disagree_are_refused_and_a_mislabelled_cross_is_not(study, seed, imprinted):
    for parents in (RECIPROCAL, RECIPROCAL[:3]):
        assert not any("phases" in note for note in phased(study, seed, parents, imprinted=imprinted).notes)
        with pytest.raises(InputError, match="phases disagree"):
            phased(study, seed, parents, imprinted=imprinted, swapped=0.5)
    notes = phased(study, seed, RECIPROCAL, imprinted=imprinted, mislabelled=True).notes
    assert any("mislabelled" in note for note in notes) == (imprinted > 0)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.tsv", "gene SNP sample mat pat\ng1 100 s1 2 3\ng1 900 s1 4 5\n", "row per SNP.*Do not sum"),
        ("c.tsv", "gene pos s1_B6 s1_CAST\ng1 100 2 3\ng1 900 4 5\n", "row per SNP.*Do not sum"),
        ("c.tsv", "gene s1 s1 s2 s2\ng1 1 2 3 4\n", "titles repeat.*SAMPLE_STRAIN"),
        ("s1.txt", "contig start variantCount aCount bCount\n1 5 2 3 4\n", "wrong file.*haplotypic_counts"),
        ("c.summary", "Status s1.bam s2.bam\nAssigned 5 6\nUnassigned_Unmapped 1 1\n", "wrong file.*summary"),
        ("c.rds", gzip.compress(b"X\n\0\0\0\3\xff", mtime=0), r'an R object.*write.table\(readRDS\("c.rds"\)'),
        ("c.RData", gzip.compress(b"RDX3\n\0", mtime=0), r'R workspace.*load\("c.RData"\)'),
        ("c.xls", b"\xd0\xcf\x11\xe0", "Save it as xlsx"),
    ],
)
def test_run_and_init_name_the_remedy(study, put, tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        study(counts=put(name, content))
    with pytest.raises(InputError, match=message):
        draft(tmp_path / name, tmp_path / "draft")


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ("gene s1 s1.1 s2 s2.1\ng1 1 2 3 4\n", "titles repeat"),
        ("Geneid Chr Start End Length s1 s2\ng1 1 1 9 9 3 4\ng1 1 21 29 9 5 6\n", "without -f"),
    ],
)
def test_parts_of_a_count_do_not_pass_for_the_whole(study, counts, message):
    with pytest.raises(InputError, match=message):
        study(counts=counts)


@pytest.mark.parametrize("titles", [["sid", "gid"], ["gid", "sid"], ["sample", "gid"], ["sid", "gene"]])
@pytest.mark.parametrize("gene", ["g{}", "10{}"])
def test_a_draft_tells_genes_from_samples(tmp_path, titles, gene):
    rows = [(f"s{s}", gene.format(g), g + s, 2 * g + 1) for s in range(3) for g in range(30)]
    table = pd.DataFrame(rows, columns=[*sorted(titles, reverse=True), "allele1", "allele2"])
    table[[*titles, "allele1", "allele2"]].to_csv(tmp_path / "c.tsv", sep="\t", index=False)
    settings, sheet = draft(tmp_path / "c.tsv", tmp_path)
    assert list(yaml.safe_load(settings.read_text())["alleles"]) == ["allele1", "allele2"]
    pd.read_csv(sheet, sep="\t").assign(mother="B6", father="CAST").to_csv(sheet, sep="\t", index=False)
    read = load(settings, overrides={"alleles": "{allele1: B6, allele2: CAST}"})
    assert_array_equal(read.a, np.add.outer(range(30), range(3)))


def test_a_draft_asks_if_it_cannot_tell(put, tmp_path):
    table = "x y n m\n" + "".join(f"a{i} b{j} 1 2\n" for i in range(3) for j in range(4))
    with pytest.raises(InputError, match=r"Which of its columns .* holds the gene"):
        draft(tmp_path / put("c.tsv", table), tmp_path)


def test_emases_file_may_stand_for_the_alleles_beside_it(writer):
    settings = writer.write("emase")
    read = load(settings | {"counts": {"total": writer.star(), "alleles": settings["counts"]}})
    assert_array_equal(read.a, writer.truth.a)


def test_tracks_keep_the_annotations_names_for_chromosomes(writer):
    genes = writer.truth.genes[["gene"]].assign(chrom="NC_000067.7", start=1, end=9)
    genes.loc[150:, "chrom"] = "NC_000086.8"
    experiment = load(writer.write("long") | {"genes": genes})
    ones = experiment.genes["start"]
    rows = track(experiment.genes, ones > 0, ones.to_numpy(), ones, ("#000000", "#ffffff"))
    assert set(experiment.genes["chrom"]) == {"NC_000067.7", "X"}
    assert set(rows["chrom"]) == {"NC_000067.7", "NC_000086.8"}
