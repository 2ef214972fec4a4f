# A group-lasso path of the Cox model.
fit <- grpreg::grpsurv(
  input$X, survival::Surv(input$time, input$event), input$groups,
  penalty = "grLasso", lambda = input$alphas, eps = 1e-12, max.iter = 1e7
)
write_outputs(coefs = t(fit$beta))
