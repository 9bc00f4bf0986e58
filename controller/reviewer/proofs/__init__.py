"""The model writes a test, and the host runs it and decides. Start at `prover.Prover`."""
