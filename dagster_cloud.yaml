locations:
  - location_name: roundcrawl
    code_source:
      module_name: crawl_assets.definitions
