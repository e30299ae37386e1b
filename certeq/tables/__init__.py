"""Tables as Excel, R and pandas save them, and tables of results."""
