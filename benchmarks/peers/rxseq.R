# Times all of rxSeq's tests. Usage: Rscript rxseq.R auto|X trecase|trec FOLDER
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(rxSeq))
read <- function(name) unname(as.matrix(read.table(file.path(arguments[3], name))))
alleles <- arguments[2] == "trecase"
y <- read("y")
counts <- readCounts(
  index = drop(read("index")), y = y, kappas = drop(read("kappas")), chrom = arguments[1],
  n = if (alleles) read("n"), n0B = if (alleles) read("n0B"), tausB = if (arguments[1] == "X") drop(read("tausB")),
  geneids = paste0("g", seq_len(nrow(y)))
)
seconds <- system.time(result <- suppressMessages(process(counts)))
stopifnot(!is.null(result$pvals), any(is.finite(result$pvals)))
writeLines(format(sum(seconds[1:2])), file.path(arguments[3], "seconds"))
