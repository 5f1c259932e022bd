"""Feature extractors, one a module. `memorability.features.extraction.base` has their interface."""
