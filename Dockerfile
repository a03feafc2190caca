# docs/deployment.md says how to build and run this image.
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv ca-certificates
COPY . /src
ARG EXTRAS=cloud,kubernetes,sign,metrics
RUN python3 -m venv /opt/roundcrawl \
    && /opt/roundcrawl/bin/pip install --no-cache-dir -c /src/constraints.txt "/src[$EXTRAS]"
RUN mkdir /app && if [ -f /src/crawl.toml ]; then install -m 644 /src/crawl.toml /app; fi

FROM debian:12-slim
# More Debian packages, such as "chromium tesseract-ocr".
ARG PACKAGES=""
RUN apt-get update && apt-get install -y --no-install-recommends python3 ca-certificates tini $PACKAGES \
    && rm -rf /var/lib/apt/lists/*
# Dagster's Helm chart sets DAGSTER_HOME to the second folder.
RUN useradd --create-home --uid 10001 roundcrawl && install -d -o roundcrawl /data /opt/dagster/dagster_home
COPY --from=build /opt/roundcrawl /opt/roundcrawl
COPY --from=build /app /app
ENV PATH=/opt/roundcrawl/bin:$PATH
# A number, so that Kubernetes can tell that it is not root.
USER 10001
WORKDIR /data
# tini passes signals on and reaps the processes that a browser leaves. Dagster gives its own command after it.
ENTRYPOINT ["tini", "--"]
CMD ["roundcrawl", "--help"]
