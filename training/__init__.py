"""Trains the model of the `blocks` extractor. It is no part of the installed package."""
