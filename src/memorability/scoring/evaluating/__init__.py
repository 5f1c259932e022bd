"""`memorability evaluate`: score any encoder or ready-made features on the YTMM study."""
