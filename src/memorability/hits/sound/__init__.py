"""The two acoustic feature sets, computed from a whole title."""
