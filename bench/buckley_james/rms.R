# Times one unpenalised rms::bj fit.
suppressMessages({
  library(rms)
  library(survival)
})

data <- data.frame(time = input$time, event = input$event)
data$x <- input$X
fit_model <- function() capture.output(invisible(bj(Surv(time, event) ~ x, data)))
write_outputs(seconds = time_call(fit_model)$seconds)
