"""Scores for any audio, from a trained model."""
