import gzip
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import trecase
from trecase import InputError
from trecase.mapping import simulate_bias, simulate_bias_command
from trecase.mapping.parents import read_genes
from trecase.mapping.reads import occurrences
from trecase.simulation import draw_counts, realistic_genome, sample_sheet, write_experiment
from trecase.studies.leon_novelo import pair_with_duplications, random_genes, with_snps

pybwa, pysam = pytest.importorskip("pybwa"), pytest.importorskip("pysam")
FLANK = "GATTACAGGCTTAACCGTCA"


def reverse_complement(sequence):
    return sequence[::-1].translate(str.maketrans("ACGT", "TGCA"))


def fasta(path, records):
    path.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in records.items()))
    return path


def parents(folder, a, b):
    return fasta(folder / "a.fa", a), fasta(folder / "b.fa", b)


@pytest.mark.parametrize("per_pass", [1 << 24, 500])
def test_repeat_counts_match_a_dictionary(monkeypatch, per_pass):
    monkeypatch.setattr("trecase.mapping.reads._WINDOWS_PER_PASS", per_pass)
    text = "".join(np.random.default_rng(0).choice(list("ACGTN"), 4000, p=[0.245] * 4 + [0.02]))
    words = [min(text[i : i + 6], reverse_complement(text[i : i + 6])) for i in range(len(text) - 5)]
    halves = Counter(words[:1495]), Counter(words[1495:])
    wanted = [[0 if "N" in word else min(half[word], 2) for word in words] + [0] * 5 for half in halves]
    np.testing.assert_array_equal(occurrences(np.frombuffer(text.encode(), np.uint8), 1500, 6), wanted)


def test_a_worked_case(tmp_path):
    gene, same, other = random_genes(np.random.default_rng(1), 3, 300).values()
    snp = gene[:150] + reverse_complement(gene[150]) + gene[151:]
    a = {"g": gene, "same": same, "short": other[:20], "copy": reverse_complement(gene[:60])}
    b = {"g": snp, "same": same, "short": other[:20]}
    table = simulate_bias(*parents(tmp_path, a, b), read_length=40).set_index("gene")
    # 40 reads of each parent cover the SNP. The 21 of each in the copied stretch align uniquely only to B.
    assert table.loc["g", ["assigned_a", "assigned_b", "simulated"]].tolist() == [40, 82, 522]
    assert table.loc["g", ["bias", "ambiguity_a", "ambiguity_b"]].tolist() == [82 / 122, 21 / 261, 0]
    assert table["bias"].isna().to_dict() == {"g": False, "same": True, "short": True}


def align(reads, reference, target, change=lambda record: record):
    pybwa.BwaIndex.index(fasta=reference)
    with pysam.FastxFile(str(reads)) as file:
        records = pybwa.BwaAln(prefix=reference).align(list(file))
    with pysam.AlignmentFile(str(target), "wb", header=records[0].header) as out:
        for record in filter(None, map(change, reversed(records))):
            out.write(record)
    return target


def test_aligning_every_read_outside_gives_the_same_table(tmp_path):
    a, b = pair_with_duplications(12, length=400, duplicated=0.5, seed=2)
    for genome in (a, b):
        # BWA joins the records end to end, so a repeat at a record's edge can gain a base by chance.
        genome |= {name: f"{FLANK}{genome[name]}{FLANK[::-1]}" for name in genome if name.endswith("_copy")}
        genome["gene00001"] = genome["gene00001"][:200] + genome["gene00002"][50:200] + genome["gene00001"][200:]
    files, reads = parents(tmp_path, a, b), tmp_path / "reads.fastq.gz"
    assert simulate_bias(*files, read_length=36, write_reads=reads, write_parents=tmp_path / "refs") is None
    to_a, to_b = (align(reads, tmp_path / f"refs/{x}.fa", tmp_path / f"{x}.bam") for x in "AB")
    own = simulate_bias(*files, read_length=36, alignments_a=to_a, alignments_b=to_b)
    pd.testing.assert_frame_equal(own, simulate_bias(*files, read_length=36, threads=2))
    assert gzip.decompress(reads.read_bytes()).count(b"\n") == 4 * own["simulated"].sum()
    assert (own["bias"] != 0.5).sum() >= 6
    with pytest.raises(InputError, match="same sequences and --read-length"):
        simulate_bias(*files, read_length=50, alignments_a=to_a, alignments_b=to_b)
    to_b.write_bytes(to_b.read_bytes()[:-2000])
    with pytest.raises(InputError, match="not a complete SAM or BAM"):
        simulate_bias(*files, read_length=36, alignments_a=to_a, alignments_b=to_b)


def test_a_pipeline_on_one_genome_shows_its_reference_bias(tmp_path):
    rng = np.random.default_rng(3)
    a = random_genes(rng, 6, 600)
    files, reads = parents(tmp_path, a, with_snps(rng, a, 0.04)), tmp_path / "reads.fq"
    simulate_bias(*files, read_length=50, write_reads=reads)
    genome = fasta(tmp_path / "genome.fa", {"chr1": "".join(a.values())})
    to_a, to_b = (
        align(reads, genome, tmp_path / f"{x}.bam", lambda r, x=x: r if r.query_name[0] == x else None) for x in "AB"
    )
    table = simulate_bias(*files, read_length=50, alignments_a=to_a, alignments_b=to_b)
    assert (table["assigned_a"] == 551).all() and table["bias"].between(0.3, 0.5).all()
    assert table["bias"].mean() < 0.49


@pytest.fixture
def annotated(tmp_path):
    chromosome = random_genes(np.random.default_rng(4), 1, 1000)["gene00001"]
    exons = [("g1", 301, 400), ("g1", 101, 200), ("g1", 151, 220), ("g2", 601, 800)]
    (tmp_path / "genes.gtf").write_text(
        "".join(f'1\tx\texon\t{start}\t{end}\t.\t+\t.\tgene_id "{gene}";\n' for gene, start, end in exons)
    )
    flip = reverse_complement
    sites = [
        (101, chromosome[100], flip(chromosome[100]), "0/0", "1/1"),
        (250, chromosome[249], flip(chromosome[249]), "0/0", "1/1"),
        (350, chromosome[349:353], chromosome[349], "1/1", "0/0"),
        (700, chromosome[699], chromosome[699] + "GGG", "0/0", "1|1"),
        (750, chromosome[749], flip(chromosome[749]), "0/0", "0/1"),
        (800, chromosome[799], flip(chromosome[799]), "1/1", "1/1"),
    ]
    (tmp_path / "strains.vcf").write_text(
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t129\tCAST\n"
        + "".join(f"1\t{pos}\t.\t{ref}\t{alt}\t.\tPASS\t.\tGT\t{a}\t{b}\n" for pos, ref, alt, a, b in sites)
    )
    files = {"vcf": tmp_path / "strains.vcf", "gtf": tmp_path / "genes.gtf"}
    return chromosome, files | {"reference": fasta(tmp_path / "genome.fa", {"chr1 mouse": chromosome.lower()})}


def test_parents_are_built_from_a_reference_with_variants(tmp_path, annotated, caplog):
    c, files = annotated
    table = simulate_bias(**files, strains=["129", "CAST"], read_length=36, write_parents=tmp_path)
    first, last = reverse_complement(c[100]), reverse_complement(c[799])
    assert read_genes(tmp_path / "A.fa") == {
        "g1": c[100:220] + c[300:350] + c[353:400],
        "g2": c[600:799] + last,
    }
    assert read_genes(tmp_path / "B.fa") == {
        "g1": first + c[101:220] + c[300:400],
        "g2": c[600:700] + "GGG" + c[700:799] + last,
    }
    assert table["bias"].between(0.5, 0.53).all()
    assert "1 exonic sites keep the reference allele in both parents: heterozygous" in caplog.text


def test_two_genomes_share_an_annotation_only_on_the_same_coordinates(tmp_path, annotated):
    c, files = annotated
    other = fasta(tmp_path / "b.fa", {"1": c[:649] + reverse_complement(c[649]) + c[650:]})
    table = simulate_bias(files["reference"], other, gtf=files["gtf"], read_length=36)
    assert table["assigned_b"].tolist() == [0, 36]
    with pytest.raises(InputError, match="one annotation cannot fit both"):
        simulate_bias(files["reference"], fasta(other, {"1": c[3:]}), gtf=files["gtf"])


def test_files_that_do_not_belong_together_are_refused(annotated):
    c, files = annotated
    with pytest.raises(InputError, match=r"no column `B6`; it has 129 and CAST\. Give --strains"):
        simulate_bias(**files, strains=["B6", "CAST"])
    for genome, message in [
        ({"1": c[7:]}, "VCF's REF is"),
        ({"1": c[:500]}, "exon ends at"),
        ({"x": c}, "none of"),
    ]:
        fasta(files["reference"], genome)
        with pytest.raises(InputError, match=message):
            simulate_bias(**files, strains=["reference", "CAST"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a FASTA file"),
        ("gene\tbias\n", "not a FASTA file"),
        (">g\nMKLLE\n", "`L` is not a base"),
        (">g\nACGT\n>g again\nACGT\n", "two records are named g"),
        (">other\nACGT\n", "share no gene name"),
        (">g\nACGT\n", "shorter than a read"),
        (">g\r\n" + "acgt" * 20 + "\r\n\r\n" + "ACGU" * 20, "No read was assigned"),
    ],
)
def test_bad_sequences_are_explained(tmp_path, text, message):
    (tmp_path / "b.fa").write_bytes(text.encode())
    with pytest.raises(InputError, match=message):
        simulate_bias(fasta(tmp_path / "a.fa", {"g": "ACGT" * 40}), tmp_path / "b.fa")


def test_a_gzipped_fasta_is_read_unless_it_is_cut_short(tmp_path):
    genes = random_genes(np.random.default_rng(5), 200)
    path, whole = tmp_path / "genes.fa.gz", gzip.compress(fasta(tmp_path / "genes.fa", genes).read_bytes())
    path.write_bytes(whole)
    assert read_genes(path) == genes
    for size in (len(whole) // 2, len(whole) - 100):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match="cut short"):
            read_genes(path)


def test_bad_requests_are_explained_before_any_work(tmp_path, monkeypatch):
    a, b = parents(tmp_path, *pair_with_duplications(2))
    for arguments, options, message in [
        ((a,), {}, "either two FASTA files"),
        ((a, a), {}, "given twice"),
        ((a, tmp_path / "c.fa"), {}, "no such file"),
        ((a, b), {"output": b}, "will not be overwritten"),
        ((a, b), {"output": a / "bias.tsv"}, "cannot be written"),
        ((a, b), {"read_length": 5}, "from 20 to 1000"),
        ((a, b), {"alignments_a": a}, "Give both"),
    ]:
        with pytest.raises(InputError, match=message):
            simulate_bias(*arguments, **options)
    monkeypatch.setitem(sys.modules, "pybwa", None)
    with pytest.raises(InputError, match="`align` extra"):
        simulate_bias(a, b)


def test_the_command_writes_a_table_that_a_run_reads(tmp_path):
    app = typer.Typer()
    app.command()(simulate_bias_command)
    a, b = pair_with_duplications(10)
    b["gene00001"] = a["gene00001"]
    arguments = [*parents(tmp_path, a, b), "-o", tmp_path / "out/bias.tsv"]
    result = CliRunner().invoke(app, [str(argument) for argument in arguments])
    assert result.exit_code == 0 and "10 genes" in result.output
    settings = write_experiment(draw_counts(realistic_genome(10), sample_sheet(3, 3)), tmp_path)
    loaded = trecase.load(settings | {"bias": tmp_path / "out/bias.tsv"}).genes
    columns = ["bias", "ambiguity"]
    np.testing.assert_allclose(loaded[columns], simulate_bias(*arguments[:2])[columns], atol=1e-6)


@pytest.mark.parametrize("cigar", ["20M2D20M", "20M2I18M"])
def test_stars_mismatch_tag_is_completed_with_the_indels(tmp_path, cigar):
    genes = random_genes(np.random.default_rng(4), 1, 60)
    files, reads = parents(tmp_path, genes, with_snps(np.random.default_rng(4), genes, 0.1)), tmp_path / "reads.fq"
    simulate_bias(*files, read_length=40, write_reads=reads)
    (gene,), lines = genes, reads.read_text().splitlines()
    for name, shape in (("a", cigar), ("b", "40M")):
        records = [
            f"{title[1:]}\t0\t{gene}\t1\t255\t{shape}\t*\t0\t0\t{bases}\t*\tNH:i:1\tnM:i:{int(name == 'b')}\n"
            for title, bases in zip(lines[::4], lines[1::4], strict=True)
        ]
        (tmp_path / f"{name}.sam").write_text(f"@SQ\tSN:{gene}\tLN:60\n" + "".join(records))
    table = simulate_bias(*files, read_length=40, alignments_a=tmp_path / "a.sam", alignments_b=tmp_path / "b.sam")
    assert table["bias"].tolist() == [1]  # one mismatch is fewer edits than two bases of an indel


def test_a_fasta_with_old_mac_line_ends_is_refused(tmp_path):
    (path := tmp_path / "a.fa").write_bytes(b">g1\rACGT\r>g2\rACGT\r")
    with pytest.raises(InputError, match="carriage returns"):
        simulate_bias(path, fasta(tmp_path / "b.fa", {"g1": "ACGT"}))
