"""What an operator asks for: a crawl, controls, imports, backups and upkeep.

Each function checks a request and carries it out on a store. The command and the Dagster jobs both call these.
"""
