"""Rank candidates with their chances, propose teasers, and write a page to hand over."""
