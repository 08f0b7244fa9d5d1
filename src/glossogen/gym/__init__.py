"""Agent Gym: testing, calibrating and gating live agents."""
