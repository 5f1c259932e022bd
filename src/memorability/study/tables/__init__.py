"""Read the tables that people type and save."""
