# C5.0 rules on a table whose last column is the class. It prints the seconds of the fit alone, or with a
# leading ">" the limit, if the fit had to be stopped there.
# Rscript c50.R FILE LIMIT_SECONDS
suppressPackageStartupMessages(library(C50))
given <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(given[1], na.strings = "", stringsAsFactors = TRUE)
classes <- factor(rows[[ncol(rows)]])
inputs <- Filter(function(cells) length(unique(na.omit(cells))) > 1, rows[-ncol(rows)])
job <- parallel::mcparallel(system.time(C5.0(inputs, classes, rules = TRUE))[["elapsed"]])
seconds <- parallel::mccollect(job, wait = FALSE, timeout = as.numeric(given[2]))
if (is.null(seconds)) {
  invisible(tools::pskill(job$pid, tools::SIGKILL))
  cat(">", given[2], "\n", sep = "")
} else {
  cat(seconds[[1]], "\n")
}
