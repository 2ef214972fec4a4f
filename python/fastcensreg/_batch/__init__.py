"""Batches of fits, on threads or on a cluster. See docs/servers.md.

`fit_many`, `validation` and `stability` each put their shared data in a `BatchContext`, and pass a
list of tasks to `runner.run_tasks`. That splits them into chunks, and runs those on the executor
for joblib's active backend.
"""
