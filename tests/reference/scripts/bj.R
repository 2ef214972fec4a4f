# The unpenalized Buckley-James fit of log time.
suppressMessages({
  library(rms)
  library(survival)
})

data <- data.frame(time = input$time, event = input$event)
data$x <- input$X
invisible(capture.output(
  model <- bj(Surv(time, event) ~ x, data, control = list(iter.max = 200, eps = 1e-5))
))
write_outputs(coef = coef(model)[-1], std_error = sqrt(diag(model$var))[-1])
