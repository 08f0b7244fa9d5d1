"""The floor that every layer may use: errors, text, users' files, safe writes and statistics."""
