"""When work runs, and what memory it holds."""
