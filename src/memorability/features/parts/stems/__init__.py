"""Ways to split a clip into vocals, bass, drums and other."""
