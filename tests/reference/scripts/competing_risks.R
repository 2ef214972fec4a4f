# The Fine-Gray fit of cause 1, and its cumulative incidence under cause-specific Cox models.
library(survival)

columns <- c("X1", "X2", "X3")
data <- data.frame(input$X, time = input$time, cause = factor(input$cause), stratum = input$strata)
data$id <- seq_len(nrow(data))
data$start <- if (is.null(input[["start"]])) 0 else input$start
new_data <- data[c(1, 100, 600), ]
has_strata <- length(unique(data$stratum)) > 1
has_delayed_entry <- any(data$start != 0)
control <- coxph.control(eps = 1e-11, timefix = FALSE)

fit_with_cmprsk <- function() {
  fit <- cmprsk::crr(input$time, input$cause, input$X, gtol = 1e-13, maxiter = 50)
  # Column 1 holds the event times, and each other column one row's incidence.
  curves <- predict(fit, as.matrix(new_data[columns]))
  incidence <- t(curves[findInterval(input$times, curves[, 1]), -1])
  list(coef = fit$coef, covariance = fit$var, incidence = incidence)
}

fit_with_finegray <- function() {
  terms <- c(columns, if (has_strata) "strata(stratum)")
  expanded <- finegray(
    reformulate(c(terms, "id"), "Surv(start, time, cause)"), data,
    id = id, etype = "1", timefix = FALSE
  )
  expanded$stratum <- data$stratum[expanded$id]
  fit <- coxph(
    reformulate(terms, "Surv(fgstart, fgstop, fgstatus)"), expanded,
    weights = fgwt, cluster = id, ties = "breslow", model = TRUE, control = control
  )
  incidence <- t(sapply(seq_len(nrow(new_data)), function(row) {
    1 - summary(survfit(fit, new_data[row, ]), times = input$times)$surv
  }))
  list(coef = coef(fit), covariance = fit$var, incidence = incidence)
}

# cmprsk supports neither strata nor delayed entry.
fine_gray <- if (has_strata || has_delayed_entry) fit_with_finegray() else fit_with_cmprsk()

multistate <- coxph(
  Surv(start, time, cause) ~ X1 + X2 + X3, data,
  id = id, ties = "breslow", control = control
)
curves <- survfit(multistate, new_data[columns])
write_outputs(
  coef = fine_gray$coef,
  std_error = sqrt(diag(fine_gray$covariance)),
  incidence = fine_gray$incidence,
  cause_specific_incidence = t(curves$pstate[findInterval(input$times, curves$time), , 2])
)
