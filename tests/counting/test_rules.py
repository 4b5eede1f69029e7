"""The compiled walk against the plain reference, on random records in every order and format."""

import gzip
import random
from contextlib import suppress

import numpy as np
import pysam
import pytest

import counting_reference as reference
import trecase
from aligned import by_gene, write_bam, write_study
from trecase.counting import alignments, build_targets, tally
from trecase.records import CountingRules

LENGTHS = {"chr1": 3000, "chr2": 3000, "unplaced": 3000}


def random_read(rng, snps, chrom, position):
    steps = [(rng.randint(1, 30), rng.choice("MMM=X"))]
    for _ in range(rng.randrange(4)):
        steps += [rng.choice([(3, "I"), (4, "D"), (rng.randint(1, 150), "N")]), (rng.randint(1, 30), "M")]
    steps = rng.choice([[], [(3, "S")], [(5, "H"), (2, "S")]]) + steps + rng.choice([[], [(4, "S")], [(2, "H")]])
    bases, strain = "", rng.randrange(2)
    for size, operation in steps:
        if operation in "M=X":
            bases += "".join(snps.get((chrom, position + i), "GG")[strain] for i in range(size))
        bases += "T" * size * (operation in "IS")
        position += size * (operation in "M=XDN")
    bases = "".join(rng.choice("ACGTN") if rng.random() < 0.05 else base for base in bases)
    qualities = "".join(rng.choices("#45IIII", k=len(bases)))
    shown = rng.choices([(bases, qualities), (bases, "*"), ("*", "*")], [30, 1, 1])[0]
    return "".join(f"{size}{operation}" for size, operation in steps), *shown


def random_case(seed, fragments=700):
    rng, exons, lines = random.Random(seed), [], []
    for gene in range(14):
        chrom, start, strand = rng.choice(["chr1", "chr2"]), rng.randint(1, 1900), rng.choice("++--.")
        for _ in range(3):
            start += rng.randint(0, 150)
            exons.append((chrom, start, start + rng.randint(0, 120), strand, f"g{gene}"))
    snps = {(rng.choice(["chr1", "chr2"]), rng.randint(1, 2600)): rng.sample("ACGT", 2) for _ in range(300)}
    for i in range(fragments):
        chroms = [rng.choices(list(LENGTHS), [9, 9, 1])[0]] * 2 if rng.random() < 0.95 else ["chr1", "chr2"]
        left, paired = rng.randint(1, 2100), rng.random() < 0.8
        positions, unmapped = [left, left + rng.randint(0, 80)], [rng.random() < 0.06 for _ in range(2)]
        for mate in range(1 + paired):
            flag = paired * (1 + 2 * (rng.random() < 0.9) + 8 * unmapped[1 - mate] + (64 << mate)) + 4 * unmapped[mate]
            flag += sum(bit for bit, share in ((16, 0.5), (512, 0.02), (1024, 0.05)) if rng.random() < share)
            tags = [f"NH:i:{rng.choices([1, 2, 300, 70000], [50, 1, 1, 1])[0]}", f"vW:i:{rng.choice([1] * 9 + [4])}"]
            tags = rng.sample([*tags, "XS:A:+", "ZZ:Z:NHC\x7evW", "ZB:B:s,1,2,3", "ZF:f:0.5"], rng.randrange(7))
            if any(unmapped) or rng.random() < 0.95:  # or else the file has lost this mate
                for extra in [0] + [rng.choice([256, 2048])] * (rng.random() < 0.1):
                    cigar, bases, qualities = random_read(rng, snps, chroms[mate], positions[mate])
                    place = (chroms[mate], positions[mate], rng.choices([0, 9, 10, 255], [1, 1, 5, 30])[0], cigar)
                    other = (chroms[1 - mate], positions[1 - mate]) if paired else ("*", 0)
                    lines.append((f"r{i}", flag + extra, *place, *other, 0, bases, qualities, *tags))
    return exons, snps, lines


def counted(settings):
    experiment = trecase.load(settings | {"keep_false_snps": True})
    snps, row = experiment.counting.snps, experiment.counting.files.iloc[0]
    sites = {
        (x.chrom, x.position, x.gene, side): n for x in snps.itertuples() for side, n in (("a", x.a), ("b", x.b)) if n
    }
    assert row["unmapped":].sum() == row["pairs"]
    return by_gene(experiment), sites, {name: n for name, n in row["unmapped":].items() if n}


@pytest.mark.parametrize("seed", range(9))
def test_random_records_give_the_reference_counts(tmp_path, monkeypatch, seed):
    exons, snps, lines = random_case(seed)
    rng, way = random.Random(seed), ("unstranded", "forward", "reverse")[seed % 3]
    if seed // 3 == 1:
        lines.sort(key=lambda line: line[2:4])
    elif seed // 3 == 2:
        rng.shuffle(lines)
    monkeypatch.setattr(tally, "BATCH", 500 if seed % 2 else tally.BATCH)  # so that mates wait on disk
    monkeypatch.setattr(alignments, "_BLOCKS_AT_ONCE", 1)
    kept = ("keep_duplicates", "keep_multimappers", "keep_improper_pairs", "keep_wasp_failures")
    rules = {name: rng.random() < 0.5 for name in kept} | {"min_mapq": 9, "min_base_quality": 19} if seed > 1 else {}
    write_bam(tmp_path / "s.bam", LENGTHS, lines)
    expected = reference.count(tmp_path / "s.bam", exons, snps, way, **rules)
    assert expected[2]["allelic"] > 20 and expected[2]["conflicting"] and expected[2]["several_genes"]
    assert counted(write_study(tmp_path, exons, snps) | rules | {"strandedness": way}) == expected


@pytest.mark.parametrize(("name", "mode"), [("s.sam", "w"), ("s.cram", "wc"), ("s.bam", "wbu")])
def test_formats_agree(tmp_path, monkeypatch, name, mode):
    exons, snps, lines = random_case(20)
    without_qualities = {line[0] for line in lines if line[10] == "*"}  # which CRAM does not keep as they are
    lines = sorted((line for line in lines if line[0] not in without_qualities), key=lambda line: line[2:4])
    fasta = tmp_path / "genome.fa"
    fasta.write_text("".join(f">{chrom}\n{'G' * length}\n" for chrom, length in LENGTHS.items()))
    write_bam(tmp_path / "plain.bam", LENGTHS, lines)
    write_bam(tmp_path / name, LENGTHS, lines, mode, reference_filename=str(fasta))
    monkeypatch.setattr(alignments, "_RECORDS_AT_ONCE", 300)
    settings = write_study(tmp_path, exons, snps, pattern=name)
    cram = {"fasta": str(fasta)} if mode == "wc" else {}
    assert counted(settings | cram) == reference.count(tmp_path / "plain.bam", exons, snps, "unstranded")
    if cram:
        with pytest.raises(trecase.InputError, match="Set `fasta`"):
            trecase.load(settings)
        (tmp_path / "part.fa").write_text(f">chr1\n{'G' * 3000}\n")
        with pytest.raises(trecase.InputError, match="has no chromosome chr2"):
            trecase.load(settings | {"fasta": str(tmp_path / "part.fa")})
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[: -38 if cram else -28])
    with pytest.raises(trecase.InputError, match=f"{name} is damaged or cut short"):
        trecase.load(settings | cram)


@pytest.mark.parametrize("compressed", [False, True])
def test_damaged_bytes_give_counts_or_an_error(tmp_path, compressed):
    """Damage to compressed bytes never changes a count. Damage beneath the checksums reaches the kernel."""
    path, rng = tmp_path / "s.bam", random.Random(0)
    write_bam(path, LENGTHS, random_case(30, fragments=60)[2])
    snps = np.arange(10, 2000, 200)
    targets = build_targets(np.array([5, 900]), np.array([1000, 2500]), np.array([1, 6]), snps, np.full(10, 0x48, "u1"))
    job = tally.Job(path, None, np.zeros(3, int), targets, CountingRules(10, 20, False, False, True, False))
    sound, whole, refused = tally.tally_file(job), path.read_bytes(), 300
    for _ in range(300):
        data = bytearray(whole if compressed else gzip.decompress(whole))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data) - 4)
            noise = rng.choice([rng.randbytes(1), b"\xff\xff\xff\x7f", b"\xff" * 4, b"\0" * 4])
            data[at : at + len(noise)] = noise
        with path.open("wb") if compressed else pysam.BGZFile(str(path), "wb") as out:
            out.write(bytes(data))
        with suppress(trecase.InputError):
            alignments.chromosome_lengths(path, None)
            result = tally.tally_file(job)
            assert not compressed or all(map(np.array_equal, result, sound))
            assert result.fates.sum() <= 2 * sound.fates.sum()
            refused -= 1
    assert refused > 50
