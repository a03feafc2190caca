"""A round as a whole: opening it, running its stages, committing it, checking it, and what runs next."""
