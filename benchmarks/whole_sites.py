"""Pages a CPU second on whole real sites, beside Scrapy and crawlberg: python -m benchmarks.whole_sites FOLDER...

Each FOLDER is a static site, such as /usr/share/doc/python3.11/html, and becomes one host. Only its *.html files are
served. Exits 1 if a crawler misses a page.
"""

from pathlib import Path

from benchmarks.support.static_sites import argument_parser, compare

SUFFIX = ".html"


def read_site(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in sorted(folder.rglob(f"*{SUFFIX}"))}


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    args = parser.parse_args()
    sites = list(map(read_site, args.folders))
    if not all(sites):
        parser.error(f"give folders with *{SUFFIX} files")
    compare(sites, SUFFIX, args.runs, args.peers)


if __name__ == "__main__":
    main()
