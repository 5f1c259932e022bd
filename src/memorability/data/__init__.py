"""Manifests, trials, the asset registry and downloads."""
