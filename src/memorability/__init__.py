"""Measure, predict and explain what makes a piece of music stick."""
