"""Nearby claims that are proved, for a claim that fails.

`rewordings`, `amendments` and `ranges` give texts, which `screening` sifts by a sample.
`proposals` puts them in order, and `selection` proves them.
"""
