"""The processes of `roundcrawl ui`: those of `dagster dev`, with a guard inside the web server."""
