"""The dtypes, the functions of dtypes, and inspection."""
