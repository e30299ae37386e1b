"""Worksheets: `lines` cuts the text into statements, and `context` and `claims` give each its meaning."""
