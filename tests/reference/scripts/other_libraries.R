# The R calls of docs/other-libraries.md, with their default arguments, on the lung data.
suppressMessages({
  library(glmnet)
  library(rms)
  library(splines)
  library(survival)
})

X <- input$X
colnames(X) <- c("age", "sex", "ecog", "weight_loss")
data <- data.frame(X, time = input$time, status = input$status, institution = input$institution)
y <- Surv(data$time, data$status)
new_data <- data[1:3, ]
# glmnet's default convergence threshold gives only three digits.
control <- list(thresh = 1e-14)

fit_glmnet <- function(X, y, ...) {
  t(as.matrix(glmnet(X, y, family = "cox", lambda = input$alphas, control = control, ...)$beta))
}
cross_validate <- function(...) {
  cv.glmnet(
    X, y, family = "cox", lambda = input$alphas, foldid = input$folds, control = control, ...
  )
}

deviance_cv <- cross_validate()
concordance_cv <- cross_validate(type.measure = "C")
relaxed <- glmnet(X, y, family = "cox", lambda = input$alphas, relax = TRUE, control = control)
stage_one <- fit_glmnet(X, y)[8, ] * apply(X, 2, function(x) sqrt(mean((x - mean(x))^2)))
adaptive_weights <- 1 / abs(stage_one)
incomplete <- data.frame(X)
incomplete$age[1:20] <- NA

fit <- coxph(y ~ age + sex + ecog + weight_loss, data)
curves <- survfit(fit, new_data)
clustered <- coxph(y ~ age + ecog + weight_loss + strata(sex), data, cluster = institution)
spline_fit <- coxph(y ~ ns(age, 4) + sex + ecog + weight_loss, data)
data$grade <- factor(pmin(data$ecog, 2))
factor_fit <- cph(y ~ age + sex + grade + weight_loss, data, eps = 1e-9)
set.seed(0)
validation <- validate(cph(y ~ age + sex + ecog + weight_loss, data, x = TRUE, y = TRUE), B = 200)
intervals <- Surv(c(1, NA, 2, 0, 4), c(3, 2, NA, 5, 4), type = "interval2")

write_outputs(
  event = y[, "status"],
  interval_status = intervals[, "status"],
  lasso_path = fit_glmnet(X, y),
  constrained_path = fit_glmnet(X, y, penalty.factor = input$penalty_factor, lower.limits = -0.1),
  stratified_path = fit_glmnet(
    X, stratifySurv(y, input$folds), weights = input$sample_weight, offset = input$offset
  ),
  adaptive_path = fit_glmnet(X, y, penalty.factor = adaptive_weights),
  mean_adaptive_weight = mean(adaptive_weights),
  imputed_path = fit_glmnet(makeX(incomplete, na.impute = TRUE), y),
  relaxed_path = t(as.matrix(coef(relaxed, gamma = 0))),
  lambda_min = deviance_cv$lambda.min,
  concordance = concordance_cv$cvm,
  coef = coef(fit),
  covariance = vcov(fit),
  zph = cox.zph(fit)$table[, "chisq"],
  martingale = residuals(fit)[1:10],
  survival = t(summary(curves, times = input$times)$surv),
  conditional = t(summary(survfit(fit, new_data, start.time = 100.5), times = input$times)$surv),
  quartile = quantile(curves, 0.25, conf.int = FALSE),
  restricted_mean = summary(curves, rmean = 500)$table[, "rmean"],
  clustered_coef = coef(clustered),
  spline_predictor = predict(spline_fit)[1:10],
  validated_concordance = validation["Dxy", "index.corrected"] / 2 + 0.5,
  joint_tests = anova(factor_fit)[1:4, "Chi-Square"]
)
