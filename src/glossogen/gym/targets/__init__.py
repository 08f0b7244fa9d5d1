"""Whatever can be sent a task and asked for a reply."""
