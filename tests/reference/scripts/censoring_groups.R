# The Fine-Gray fit of cause 1, with a censoring group for each combination of columns 4 and 5.
fit <- cmprsk::crr(
  input$time, input$cause, input$X,
  cengroup = 2 * input$X[, 4] + input$X[, 5], gtol = 1e-13, maxiter = 50
)
write_outputs(coef = fit$coef, std_error = sqrt(diag(fit$var)), log_likelihood = fit$loglik)
