"""The sample residents: programs that read a task with more or less care."""
