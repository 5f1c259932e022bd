"""Decoding, cutting, stretching, levelling and augmenting audio."""
