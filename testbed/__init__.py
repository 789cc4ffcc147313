"""What tests and benchmarks both run on: brokers, daemons, browsers and signals."""
