"""`streamsnip mine`, here and as a job."""
