"""P-values, and the corrections for testing many hypotheses."""
