"""Plan the pipelines that a command line runs, then attribute its output and exit code to them."""
