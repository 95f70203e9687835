# A basket file to rules with one item on the right, by arules. It prints their number.
# Rscript mine.R FILE DELIMITER MIN_COUNT MIN_CONFIDENCE
suppressPackageStartupMessages(library(arules))
given <- commandArgs(trailingOnly = TRUE)
baskets <- transactions(strsplit(readLines(given[1]), given[2], fixed = TRUE))
limits <- list(
  support = (as.numeric(given[3]) - 0.5) / length(baskets), confidence = as.numeric(given[4]),
  minlen = 2, maxlen = 100, maxtime = 0
)
cat(length(apriori(baskets, parameter = limits, control = list(verbose = FALSE))), "\n")
