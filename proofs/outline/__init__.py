"""The short proof: a checked proof, told as a mathematician would. No verdict rests on this folder."""
