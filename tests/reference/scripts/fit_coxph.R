# Defines `columns`, `data` and `fit`, the unpenalized Cox fit of `input`, for other scripts.
library(survival)

columns <- paste0("x", seq_len(ncol(input$X)))
data <- data.frame(
  setNames(as.data.frame(input$X), columns),
  input[c("time", "event", "sample_weight")],
  row_offset = input$offset,
  stratum = input$strata
)
# `[[` avoids the partial matching of `$` for inputs that may be absent.
data$start <- input[["start"]]
has_groups <- !is.null(input[["groups"]])
data$group <- if (has_groups) input$groups else seq_len(nrow(data))

terms <- c(columns, "offset(row_offset)")
if (length(unique(data$stratum)) > 1) {
  terms <- c(terms, "strata(stratum)")
}
# Clusters and sampling weights need the robust variance.
if (has_groups || any(data$sample_weight %% 1 != 0)) {
  terms <- c(terms, "cluster(group)")
}
response <- if (is.null(data[["start"]])) "Surv(time, event)" else "Surv(start, time, event)"
formula <- reformulate(terms, response)

fit <- coxph(
  formula, data,
  weights = sample_weight,
  ties = if (input$efron == 1) "efron" else "breslow",
  control = coxph.control(eps = 1e-13, toler.chol = 1e-15, iter.max = 100),
  model = TRUE
)

get_new_data <- function(row) data[row, c(columns, "row_offset", "stratum")]

# Identical rows must have tied risks, but rounding in R's matrix product can separate them.
round_linear_predictors <- function(fit) {
  fit$linear.predictors <- round(fit$linear.predictors, 10)
  fit
}

# Returns one field of the survfit summary, as a matrix of input$rows by input$times.
evaluate_curves <- function(field, ...) {
  t(sapply(input$rows, function(row) {
    curve <- survfit(fit, get_new_data(row), ...)
    summary(curve, times = input$times, extend = TRUE)[[field]]
  }))
}
