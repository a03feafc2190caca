"""The values that a site's rules pick from the whole of a page: its `fields` and its records."""
