# Times one Cox path with glmnet's default settings.
suppressMessages(library(glmnet))

y <- survival::Surv(input$time, input$event)
fit_path <- function() suppressWarnings(glmnet(input$X, y, family = "cox"))
write_outputs(seconds = time_call(fit_path)$seconds)
