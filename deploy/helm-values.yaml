# Values for Dagster's Helm chart. The image is that of the Dockerfile, with your settings at /app/crawl.toml.
postgresql:
  postgresqlScheme: postgresql+psycopg2 # SQLAlchemy 2.1 would look for psycopg 3, which dagster-postgres does not use

dagster-user-deployments:
  deployments:
    - name: roundcrawl
      image:
        repository: registry.example.org/roundcrawl
        tag: "1"
        pullPolicy: IfNotPresent
      dagsterApiGrpcArgs: ["--module-name", "crawl_assets.definitions"]
      port: 3030
      includeConfigInLaunchedRuns:
        enabled: true # each run's pod gets the environment below
      env:
        ROUNDCRAWL_STORE: s3://bucket/prefix
        ROUNDCRAWL_CONFIG: /app/crawl.toml
      envSecrets:
        - name: roundcrawl-aws # with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, unless the pods have a role
