"""Points, lotteries and functions that meet some facts. They steer both searches, and prove nothing."""
