# An elastic-net path of the Cox model, solved to a tight tolerance.
suppressMessages(library(glmnet))
stopifnot(packageVersion("glmnet") >= "5.0")

y <- if (is.null(input[["start"]])) {
  survival::Surv(input$time, input$event)
} else {
  survival::Surv(input$start, input$time, input$event)
}
if (length(unique(input$strata)) > 1) y <- stratifySurv(y, input$strata)

# Centering changes no coefficient, and glmnet can stop far from the optimum without it.
fit <- glmnet(
  scale(input$X, scale = FALSE), y,
  family = "cox", cox.ties = if (input$efron == 1) "efron" else "breslow",
  weights = input$sample_weight, offset = input$offset,
  alpha = input$l1_ratio, lambda = input$alpha, standardize = input$standardize == 1,
  penalty.factor = input$penalty_factor, lower.limits = input$lower, upper.limits = input$upper,
  control = list(thresh = 1e-20, maxit = 1e8)
)
write_outputs(coefs = t(as.matrix(fit$beta)))
