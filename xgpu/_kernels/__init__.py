"""One module per primitive: views in, views out."""
