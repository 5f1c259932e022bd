"""What extractors share: their interface, their stored tables and spectral building blocks."""
