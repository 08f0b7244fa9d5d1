"""The commands under `glossogen gym`."""
