import sys

from crawl_cli.main import main

sys.exit(main())
