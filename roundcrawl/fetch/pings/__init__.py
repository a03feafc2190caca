"""Handles IndexNow pings within a batch: takes them in, checks their keys, and deals with pages fetched twice."""
