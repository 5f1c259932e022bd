"""The typed form of params.yaml, and its one loader. Quick to import."""
