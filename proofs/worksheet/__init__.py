"""Worksheets: `lines` cuts the text into statements, and `context` gives each its meaning."""
