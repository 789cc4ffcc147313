"""`streamsnip listen`: HL7 messages from MLLP connections into the input topic."""
