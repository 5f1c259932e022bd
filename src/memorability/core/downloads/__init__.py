"""Third-party files: data sets, checkpoints, hub models and videos."""
