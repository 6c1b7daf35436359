"""Running models: devices, loading, caches, processes and the worker."""
