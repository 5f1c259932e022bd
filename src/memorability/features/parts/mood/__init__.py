"""Ways to estimate valence and arousal."""
