"""Coordinator, workers, protocol and store. Internal: `sprouts.jobs` is the public API."""
