# Reads per SNP from GATK ASEReadCounter, with totals from STAR, featureCounts or HTSeq-count.

# {sample} stands for each sample of the sheet.
counts:
  alleles: "ase/{sample}.table"
  total: "star/{sample}_ReadsPerGene.out.tab"

# sample  mother  father  sex
# BxC_1   B6      CAST    F
# CxB_1   CAST    B6      F
samples: samples.tsv

# The exons say which gene a SNP is in, and the genotypes which strain has the reference base.
genes: genes.gtf
vcf: strains.vcf.gz
vcf_samples:
  B6: reference     # the genome's own strain has no column
  CAST: CAST_EiJ

strains: [B6, CAST]
