"""Find out how LLM agents behave when they must work together."""
