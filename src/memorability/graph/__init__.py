"""The stages of the workflow and what makes each one stale. Quick to import."""
