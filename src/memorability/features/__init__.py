"""Feature extractors: one a module, with the interface in `base`."""
