"""What each job of the workflow does: read files, call the library, write files."""
