"""The bodies of the rules in measurements.smk: studies of the product itself."""
