# The tests, residuals, confidence bands and conditional curves of an unpenalized Cox fit.
source("tests/reference/scripts/fit_coxph.R")

conditional_curves <- lapply(input$rows, function(row) {
  survfit(fit, get_new_data(row), start.time = input$landmark_time, se.fit = FALSE)
})

compute_first_decile <- function(curve) {
  decile <- quantile(curve, 0.1, conf.int = FALSE)
  if (is.na(decile)) Inf else decile
}

compute_restricted_mean <- function(curve) {
  summary(curve, rmean = input$times[3])$table[["rmean"]]
}

residual_rows <- seq(1, nrow(data), length.out = 12)
schoenfeld <- residuals(fit, "schoenfeld", weighted = FALSE)
schoenfeld_by_time <- rowsum(schoenfeld, as.numeric(rownames(schoenfeld)))

fit <- round_linear_predictors(fit)
write_outputs(
  p_value = coef(summary(fit))[, "Pr(>|z|)"],
  covariance = vcov(fit),
  zph = cox.zph(fit)$table[, c("chisq", "p")],
  martingale = residuals(fit, "martingale")[residual_rows],
  deviance = residuals(fit, "deviance")[residual_rows],
  dfbeta = residuals(fit, "dfbeta")[residual_rows, ],
  schoenfeld = head(schoenfeld_by_time, 8),
  lower = evaluate_curves("lower", conf.type = "log-log"),
  upper = evaluate_curves("upper", conf.type = "log-log"),
  conditional_survival = evaluate_curves("surv", start.time = input$landmark_time, se.fit = FALSE),
  quantile = sapply(conditional_curves, compute_first_decile),
  restricted_mean = sapply(conditional_curves, compute_restricted_mean),
  concordance_std_error = sqrt(concordance(fit)$var)
)
