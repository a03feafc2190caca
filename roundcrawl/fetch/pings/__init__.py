"""Handles IndexNow pings within a batch: takes them in, and checks their keys."""
