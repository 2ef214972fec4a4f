# Times one glmnet Cox path or, given `fold_count`, one cv.glmnet.
suppressMessages(library(glmnet))

x <- input[["X"]]
if (is.null(x)) {
  x <- sparseMatrix(
    i = input$indices, p = input$indptr, x = input$values, dims = input$shape, index1 = FALSE
  )
}
y <- if (is.null(input[["start"]])) {
  survival::Surv(input$time, input$event)
} else {
  survival::Surv(input$start, input$time, input$event)
}
fit_model <- function(solver, ...) {
  solver(
    x, y,
    family = "cox", cox.ties = "breslow", alpha = input$l1_ratio, lambda = input$alphas,
    standardize = input$standardize == 1, ...
  )
}

if (is.null(input[["fold_count"]])) {
  control <- list(thresh = input$tol, maxit = 1e8)
  timing <- time_call(function() fit_model(glmnet, control = control))
  write_outputs(seconds = timing$seconds, coefs = t(as.matrix(timing$result$beta)))
} else {
  set.seed(0)
  timing <- time_call(function() fit_model(cv.glmnet, nfolds = input$fold_count))
  write_outputs(seconds = timing$seconds)
}
