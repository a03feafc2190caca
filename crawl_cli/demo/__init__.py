"""The small web that `roundcrawl demo` serves on loopback, with DNS for its names."""
