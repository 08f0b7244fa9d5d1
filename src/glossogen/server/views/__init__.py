"""What the pages show, as data. The templates turn it into HTML."""
