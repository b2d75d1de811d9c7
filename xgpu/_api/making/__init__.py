"""Creation, data types and inspection."""
