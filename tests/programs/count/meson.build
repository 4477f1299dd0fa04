programs += {}
