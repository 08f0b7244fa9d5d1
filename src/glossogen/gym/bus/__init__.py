"""The message bus: a client for any such bus, and a server of our own."""
