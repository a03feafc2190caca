"""Pages a CPU second on real pages, beside Scrapy and crawlberg: python -m benchmarks.real_pages FOLDER

FOLDER holds *.html.gz files, such as those of WCXB's dev split. Exits 1 if a crawler misses a page.
"""

import gzip
from pathlib import Path

from benchmarks.support.static_sites import argument_parser, compare

PAGES_A_HOST = 20
SUFFIX = ".page"  # which none of their own links has


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    files = sorted(args.folder.glob("*.html.gz"))
    if not files:
        parser.error("give a folder with *.html.gz files")
    groups = (files[start : start + PAGES_A_HOST] for start in range(0, len(files), PAGES_A_HOST))
    sites = ({f"{n}{SUFFIX}": gzip.decompress(file.read_bytes()) for n, file in enumerate(own)} for own in groups)
    compare(sites, SUFFIX, args.runs, args.peers)


if __name__ == "__main__":
    main()
