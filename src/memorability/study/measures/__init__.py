"""What listeners' answers say about each clip, and how far those labels can be trusted."""
