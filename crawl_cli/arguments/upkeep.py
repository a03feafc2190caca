"""The commands that rework or copy a store, with no request."""

from crawl_cli.arguments._shared import Commands, positive_int


def declare(commands: Commands) -> None:
    commands.add("reprocess", "upkeep:reprocess", "derive pages again from their stored bodies, with no request")
    commands.add("compact", "upkeep:compact", "merge files, expire the archive, rank, and delete orphans")
    commands.add("rank", "upkeep:rank", "work out the view `ranks` from the stored links")
    commands.add("verify", "verify:verify", "check every manifest, checksum and count")
    backup = commands.add("backup", "backup:backup", "copy the store, even while it is being crawled")
    backup.add_argument("destination", metavar="DESTINATION", help="a folder or s3://...")
    reshard = commands.add("reshard", "upkeep:reshard", "change the number of shards")
    reshard.add_argument("shards", type=positive_int, metavar="N")
