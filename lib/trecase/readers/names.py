"""Names of columns, genes, chromosomes and samples, as different people and tools spell them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

GENE_IDS = (
    *("gene", "gene_id", "geneid", "ensembl_gene_id", "ensembl", "ensembl_id", "gene_stable_id"),
    *("feature_id", "fusion_id", "feature", "locus"),
)
GENE_SYMBOLS = ("symbol", "gene_name", "gene_symbol", "external_gene_name", "mgi_symbol", "name")
GENE = (*GENE_IDS, *GENE_SYMBOLS, "genes", "id")
TRANSCRIPT = ("transcript", "transcript_id", "tx_id", "txname", "tx", "transcript_stable_id", "target_id")
SAMPLE = ("sample", "sample_id", "sample_name", "sampleid", "samples")
CHROM = ("chrom", "chr", "chromosome", "chromosome_name", "chromosome_scaffold_name", "contig", "seqnames")
START = ("start", "start_position", "gene_start", "gene_start_bp")
END = ("end", "stop", "end_position", "gene_end", "gene_end_bp")
SNP = (
    *("snp", "snp_id", "snpid", "snps", "snv", "snp_pos", "snp_position", "variant", "variant_id", "variantid"),
    *("rsid", "rs_id", "pos", "position", "site", "marker", "coordinate"),
)
ALIGNMENTS = (".bam", ".sam", ".cram")
MISSING = ("", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", ".", "-")

#: Words that mark a row as the header.
HEADER_WORDS = frozenset((*GENE, *TRANSCRIPT, *SAMPLE, *CHROM, "mother", "father", "total", "count", "bias"))

_SEPARATORS = re.compile(r"[\W_]+")


def name_key(name: str) -> str:
    """A name without its letter case and its choice of separators: `Gene ID` is `gene_id`."""
    return _SEPARATORS.sub("_", unicodedata.normalize("NFKC", name).lower()).strip("_")


def as_r_names(name: str) -> str:
    """The same text for `129-1` and the `X129.1` that R makes of it."""
    return re.sub(r"^x(?=\d)", "", name_key(name)) or name


def without_gff3_prefix(ids: Iterable[str]) -> pa.Array:
    """NCBI's and Ensembl's GFF3 files put `gene-` and the like before an id, and their GTF and FASTA files do not."""
    return pc.replace_substring_regex(pa.array(ids, pa.string()), r"^(?:gene[-:]|rna-|transcript:)(\d*[\pL_])", r"\1")


def gene_keys(ids: Iterable[str]) -> pa.Array:
    """Ids without a GFF3's prefix or Ensembl's or RefSeq's version. Other dots matter, as in `Y74C9A.2`."""
    versioned = r"^(ENS[A-Z]*\d{6,}|[NX][MR]_\d+)\.\d+(_PAR_Y)?$"
    return pc.replace_substring_regex(without_gff3_prefix(ids), versioned, r"\1\2")


def chromosome_key(name: str) -> str:
    """The same text for `chr7`, `7` and `7.0`, and for `chrM` and `MT`."""
    bare = name[:-2] if re.fullmatch(r"\d+\.0", name) else name.lower().removeprefix("chr")
    return "mt" if bare == "m" else bare


class SampleNames:
    """Finds some `rows` of the sheet by their `names`, in the titles of columns and the names of files."""

    def __init__(self, names: Sequence[str], rows: Iterable[int]) -> None:
        self.rows = list(rows)
        self._exact = {names[sample]: sample for sample in self.rows}
        self._loose: dict[str, int | None] = {}
        for name, sample in self._exact.items():
            key = as_r_names(name)
            self._loose[key] = None if key in self._loose else sample

    def named(self, name: str) -> int | None:
        """The sample of this name, also if its letter case or R has changed it."""
        return self._exact[name] if name in self._exact else self._loose.get(as_r_names(name))

    def in_path(self, path: str) -> tuple[int | None, str]:
        """The sample that a file or its folder is named after, and the rest of the file's name."""
        *folders, name = re.split(r"[/\\]", path)
        cuts = [m.start() for m in re.finditer(r"[._-]|Aligned|ReadsPerGene|$", name)]
        spans = [(start, end) for start in [0, *(cut + 1 for cut in cuts)] for end in cuts if start < end]
        for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
            sample = self.named(name[start:end])
            # `liver_2.bam` is another sample than `liver`.
            if sample is not None and not re.match(r"[._-]\d+([._-]|$)", name[end:]):
                return sample, f"{name[:start]} {name[end:]}"
        found = (self.named(folder) for folder in folders[:-3:-1])
        return next((sample for sample in found if sample is not None), None), name


def is_alignment(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(ALIGNMENTS)
