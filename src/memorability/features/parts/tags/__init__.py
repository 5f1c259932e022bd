"""Ways to get the scores for Music and Musical instrument."""
