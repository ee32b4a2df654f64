library(bayesm)
paths <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(paths[1])
people <- lapply(split(rows, rows$participant), function(own) {
  list(y = own$alternative[own$chosen == 1], X = as.matrix(own[, -(1:4)]))
})
set.seed(1)
seconds <- system.time(capture.output(fit <- rhierMnlRwMixture(
  Data = list(p = 2, lgtdata = unname(people)),
  Prior = list(ncomp = 1),
  Mcmc = list(R = 9000, keep = 5, nprint = 0)
)))[["elapsed"]]
after_burn_in <- fit$betadraw[, , -(1:400)]
write.table(apply(after_burn_in, 1:2, mean), paths[2], sep = ",", row.names = FALSE, col.names = FALSE)
cat(seconds, "\n")
