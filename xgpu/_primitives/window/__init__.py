"""Windows of any rank that slide over an image, under a rule for its borders."""
