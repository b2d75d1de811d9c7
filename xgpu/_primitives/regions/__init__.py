"""Regions of images: connected components, extremes by label and distance transforms."""
