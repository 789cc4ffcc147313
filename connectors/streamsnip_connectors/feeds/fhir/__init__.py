"""FHIR R4 and R5 Observations as a feed."""
