"""A module for each tool's output. `recognises` knows its header, and `read` fills the matrices from its files."""

from types import ModuleType

from trecase.errors import InputError
from trecase.readers.formats import asereadcounter, bayesase, emase, featurecounts, phaser, plain, salmon, star
from trecase.readers.table import Table

_TOOLS = (asereadcounter, phaser, featurecounts, star, emase, salmon, bayesase)
_GENE_AE = "Run phaser_gene_ae on haplotypic_counts.txt, and give its output"
#: What the tools write beside their counts: the titles that mark each file, what it is, and what to give instead.
_WRONG_FILES = (
    (("aCount", "variantCount"), "phASER's haplotypic_counts.txt, with a row per haplotype block", _GENE_AE),
    (("aCount", "haplotypeA"), "phASER's haplotypic_counts.txt, with a row per haplotype block", _GENE_AE),
    (("reads_hap_a", "reads_hap_b"), "phASER's haplotypes.txt", _GENE_AE),
    (("UniqueCount", "AmbigCount"), "salmon's ambig_info.tsv", "Give quant.sf, and leave aux_info beside it"),
    (("PrimaryGene", "Site1_chr"), "featureCounts' table of junctions", "Give the file without .jcounts"),
    (("CHROM", "POS", "REF", "ALT", "INFO"), "a VCF", "Give it as `vcf`, and a table of reads as `counts`"),
)


def format_of(table: Table) -> ModuleType:
    """The module that reads this table: a tool's, or else `plain`."""
    for titles, what, remedy in _WRONG_FILES:
        if table.has(*titles):
            raise InputError(f"{table.name} is the wrong file: it is {what}. {remedy}.")
    if table.header[0] == "Status" and table.columns[0].among(["Assigned"]).any():
        raise InputError(
            f"{table.name} is the wrong file: it is featureCounts' summary. Give the file without .summary."
        )
    return next((tool for tool in _TOOLS if tool.recognises(table)), plain)
