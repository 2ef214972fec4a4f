# Times one grpreg group-lasso path of the Cox model.
y <- survival::Surv(input$time, input$event)
timing <- time_call(function() {
  grpreg::grpsurv(
    input$X, y, input$groups,
    penalty = "grLasso", lambda = input$alphas, max.iter = 1e7
  )
})
write_outputs(seconds = timing$seconds)
