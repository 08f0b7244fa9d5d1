"""Model clients, retries and prices."""
