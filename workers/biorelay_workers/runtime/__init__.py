"""What every source shares: batching, quota, retries and caching. See `docs/architecture.md`."""
