"""The deterministic state machine that plays a scenario: no IO, no wall clock, no global randomness."""
