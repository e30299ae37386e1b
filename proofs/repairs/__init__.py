"""Nearby claims that are proved, for a claim that fails.

`rewordings`, `amendments` and `ranges` propose, `screening` sifts by a sample, and `selection` proves.
"""
