"""What every layer may use. Nothing here knows of signals' summaries, Kafka or Numba."""
