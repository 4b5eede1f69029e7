"""The figures in docs/input.md.

python benchmarks/reading.py            # `trecase.load` on large count tables, each in a fresh process
python benchmarks/reading.py diploid    # the allele-specific fragments from salmon and kallisto, which it needs
"""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from trecase import InputError
from trecase.readers import load
from trecase.simulation import draw_counts, realistic_genome, sample_sheet, write_experiment
from trecase.simulation.reads import random_assembly


def write(genes: int, samples: int, folder: Path) -> dict[str, dict[str, str]]:
    study = draw_counts(realistic_genome(genes), sample_sheet(samples // 2, samples // 2))
    long = write_experiment(study, folder)
    parts = {"": study.total, "_A": study.a, "_B": study.b}
    wide = [pd.DataFrame(x.astype(int), study.genes["gene"], study.samples["sample"] + end) for end, x in parts.items()]
    pd.concat(wide, axis=1).to_csv(folder / "wide.tsv", sep="\t")
    return {"long": long, "wide": long | {"counts": str(folder / "wide.tsv")}}


def measure(settings: dict[str, str]) -> tuple[float, float]:
    """Processor seconds, and peak megabytes as Linux reports them."""
    start = time.process_time()
    load(settings)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def speed() -> None:
    print("| genes x samples | layout | seconds | MB |\n| --- | --- | --- | --- |")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for genes, samples in ((1_000, 8), (15_000, 16), (150_000, 16), (15_000, 160), (60_000, 100)):
            with tempfile.TemporaryDirectory() as folder:
                for layout, settings in pool.apply(write, (genes, samples, Path(folder))).items():
                    seconds, memory = pool.apply(measure, (settings,))
                    print(f"| {genes:,} x {samples} | {layout} | {seconds:.2f} | {memory:.0f} |")


def write_pairs(folder: Path, size: int) -> int:
    """Write 50 transcripts of both strains, and error-free pairs of 2 x 100 bases. Returns those that cover a SNP."""
    rng, informative = np.random.default_rng(0), 0
    genes = random_assembly(realistic_genome(50), rng, snp_every=300).genes
    texts = {"diploid.fa": "", "transcripts.tsv": "transcript\tgene\n", "1.fq": "", "2.fq": ""}
    for gene in genes:
        texts["transcripts.tsv"] += f"t{gene.name}\t{gene.name}\n"
        for strain, bases in zip(("B6", "CAST"), gene.alleles, strict=True):
            texts["diploid.fa"] += f">t{gene.name}_{strain}\n{_letters(bases)}\n"
    for i in range(size):
        alleles = genes[i % len(genes)].alleles
        fragment = alleles[:, rng.integers(alleles.shape[1] - 250) :][:, :250]
        mates, strain = (fragment[:, :100], 3 - fragment[:, :-101:-1]), rng.integers(2)
        informative += any((a != b).any() for a, b in mates)
        for name, mate in zip(("1.fq", "2.fq"), mates, strict=True):
            texts[name] += f"@r{i}\n{_letters(mate[strain])}\n+\n{'I' * 100}\n"
    for name, text in texts.items():
        (folder / name).write_text(text)
    return informative


def _letters(bases: np.ndarray) -> str:
    return "".join("ACGT"[base] for base in bases)


def diploid() -> None:
    versions = [subprocess.getoutput(command) for command in ("salmon --version", "kallisto version")]
    salmon = "salmon index -t diploid.fa -i index --keepDuplicates && salmon quant -i index -l A -1 1.fq -2 2.fq -o s1"
    kallisto = "kallisto index -i diploid.idx diploid.fa && kallisto quant -i diploid.idx -o s1 1.fq 2.fq"
    bus = f"{kallisto} && kallisto bus {'' if '0.48' in versions[1] else '-x bulk'} -i diploid.idx -o s1"
    commands = {
        "salmon with --hardFilter": (f"{salmon} --hardFilter --dumpEq", "quant.sf"),
        "salmon without it": (f"{salmon} --dumpEq", "quant.sf"),
        "kallisto bus with --paired": (f"{bus} --paired 1.fq 2.fq", "abundance.tsv"),
        "kallisto bus without it": (f"{bus} 1.fq 2.fq", "abundance.tsv"),
    }
    print(*versions, sep="\n")
    sheet = pd.DataFrame({"sample": ["s1"], "mother": "B6", "father": "CAST"})
    for name, (command, counts) in commands.items():
        with tempfile.TemporaryDirectory() as folder:
            informative = write_pairs(Path(folder), 5_000)
            subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True)
            try:
                read = load({"counts": f"s1/{counts}", "samples": sheet, "transcripts": "transcripts.tsv"}, base=folder)
                print(f"{name}: {read.allelic.sum():,.0f} of the {informative:,} pairs that cover a SNP")
            except InputError as error:
                print(f"{name}: refused. {error}")


if __name__ == "__main__":
    diploid() if sys.argv[1:] == ["diploid"] else speed()
