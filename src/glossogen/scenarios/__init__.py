"""The built-in scenarios, reached only through entry points."""
