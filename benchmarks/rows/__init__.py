"""The rows. Each module here lists its own in `ROWS`."""
