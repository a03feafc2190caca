"""Revisits that are no change: those that differ in noise, or only in how a new release reads the page."""
