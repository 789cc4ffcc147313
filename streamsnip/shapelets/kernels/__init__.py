"""The compiled distances from candidates to series, and the thresholds along them."""
