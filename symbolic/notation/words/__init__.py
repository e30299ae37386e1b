"""The built-in words, by topic. Each file ends with its table, and `calls.py` joins the tables."""
