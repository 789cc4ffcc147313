"""From users' series and labels to the cohort that is mined."""
