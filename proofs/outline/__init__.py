"""The short proof: a checked proof, told as a mathematician would tell it. No verdict rests on this folder."""
