"""A study: its parameters, tables, labels, related clips and prepared audio."""
