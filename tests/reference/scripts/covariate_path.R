# The survival curve of one subject with time-varying covariates.
source("tests/reference/scripts/fit_coxph.R")

path <- data.frame(
  setNames(as.data.frame(input$path_X), columns),
  start = input$path_start,
  time = input$path_stop,
  event = 0,
  row_offset = 0,
  subject = 1
)
curve <- survfit(fit, path, id = subject)
write_outputs(survival = summary(curve, times = input$path_times)$surv)
