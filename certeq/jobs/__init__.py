"""The public functions. Each reads lenient input, composes the lower folders and keeps a time limit."""
