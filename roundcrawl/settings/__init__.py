"""What users configure, and how it is read."""

from roundcrawl.settings.loading import load_settings
from roundcrawl.settings.model import Settings, Site

__all__ = ["Settings", "Site", "load_settings"]
