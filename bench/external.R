# The R side of external.py. Usage: Rscript external.R <script> <directory>

arguments <- commandArgs(trailingOnly = TRUE)
input_directory <- file.path(arguments[2], "input")
output_directory <- file.path(arguments[2], "output")

read_inputs <- function() {
  arrays <- list()
  for (file in list.files(input_directory)) {
    name_and_shape <- strsplit(file, ".", fixed = TRUE)[[1]]
    shape <- as.integer(strsplit(name_and_shape[2], "x")[[1]])
    values <- readBin(file.path(input_directory, file), "double", prod(shape))
    if (length(shape) > 1) {
      dim(values) <- shape
    }
    arrays[[name_and_shape[1]]] <- values
  }
  arrays
}

write_outputs <- function(...) {
  arrays <- list(...)
  dir.create(output_directory)
  for (name in names(arrays)) {
    shape <- paste(dim(as.array(arrays[[name]])), collapse = "x")
    writeBin(as.double(arrays[[name]]), file.path(output_directory, paste0(name, ".", shape)))
  }
}

get_cpu_seconds <- function() sum(proc.time()[c("user.self", "sys.self")])

# Prints `ready` to start the timeout, then repeats call() until the total reaches budget_seconds.
# Returns the CPU seconds of the fastest call and the result of the last.
time_call <- function(call, budget_seconds = 1) {
  cat("ready\n")
  flush(stdout())
  durations <- c()
  repeat {
    start_time <- get_cpu_seconds()
    result <- call()
    durations <- c(durations, get_cpu_seconds() - start_time)
    if (sum(durations) >= budget_seconds) {
      return(list(seconds = min(durations), result = result))
    }
  }
}

input <- read_inputs()
source(arguments[1])
