"""Tables, figures and the generated results page."""
