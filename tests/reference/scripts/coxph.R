# The coefficients, standard errors, likelihood, concordance and curves of an unpenalized Cox fit.
source("tests/reference/scripts/fit_coxph.R")

write_outputs(
  coef = coef(fit),
  std_error = sqrt(diag(vcov(fit))),
  log_likelihood = fit$loglik[2],
  concordance = concordance(round_linear_predictors(fit))$concordance,
  survival = evaluate_curves("surv", se.fit = FALSE),
  cumulative_hazard = evaluate_curves("cumhaz", se.fit = FALSE)
)
