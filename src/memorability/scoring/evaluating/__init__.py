"""`memorability evaluate`: score any encoder or ready-made features on a study."""
