# Run with `promtool test rules alerts.test.yml`. Time starts at 0, and each series has a sample a minute.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: Only the crawl that has work and no commits has stalled, however many processes serve it
    interval: 1m
    input_series:
      - {series: 'roundcrawl_work_due{store="stuck", instance="a"}', values: 1x20 stale _ 1x100}
      - {series: 'roundcrawl_last_commit_timestamp_seconds{store="stuck", instance="a"}', values: 0x20 stale _ 0x100}
      - {series: 'roundcrawl_work_due{store="stuck", instance="b"}', values: 1x10 stale}
      - {series: 'roundcrawl_last_commit_timestamp_seconds{store="stuck", instance="b"}', values: 0x10 stale}
      - {series: 'roundcrawl_work_due{store="idle"}', values: 0x120}
      - {series: 'roundcrawl_last_commit_timestamp_seconds{store="idle"}', values: 0x120}
      - {series: 'roundcrawl_work_due{store="busy"}', values: 1x120}
      - {series: 'roundcrawl_last_commit_timestamp_seconds{store="busy"}', values: 0+60x120}
      - {series: 'roundcrawl_work_due{store="woken"}', values: 0x54 1x65}
      - {series: 'roundcrawl_last_commit_timestamp_seconds{store="woken"}', values: 0x60 3660+60x59}
    alert_rule_test:
      - {eval_time: 30m, alertname: RoundcrawlStalled}
      - eval_time: 31m
        alertname: RoundcrawlStalled
        exp_alerts: &stuck
          - exp_labels: {severity: critical, store: stuck}
            exp_annotations: {summary: "stuck has work, but commits no round. Run `roundcrawl status`."}
      - {eval_time: 60m, alertname: RoundcrawlStalled, exp_alerts: *stuck}
      - {eval_time: 110m, alertname: RoundcrawlStalled, exp_alerts: *stuck}
      - {eval_time: 60m, alertname: RoundcrawlNotScraped}

  - name: Hot pages that stay overdue
    interval: 1m
    input_series:
      - {series: 'roundcrawl_overdue_hot_pages{store="late"}', values: 0x9 3x30 0x20}
      - {series: 'roundcrawl_overdue_hot_pages{store="caught up"}', values: 0x19 9x9 0x30}
    alert_rule_test:
      - {eval_time: 20m, alertname: RoundcrawlHotPagesOverdue}
      - eval_time: 28m
        alertname: RoundcrawlHotPagesOverdue
        exp_alerts:
          - exp_labels: {severity: warning, store: late}
            exp_annotations: {summary: "Hot pages of late that have not been checked for an hour: 3."}
      - {eval_time: 45m, alertname: RoundcrawlHotPagesOverdue}

  - name: One of two crawls goes away
    interval: 1m
    input_series:
      - {series: 'roundcrawl_work_due{store="gone"}', values: 0x10 stale}
      - {series: 'roundcrawl_work_due{store="there"}', values: 0x60}
    alert_rule_test:
      - {eval_time: 18m, alertname: RoundcrawlNotScraped}
      - eval_time: 25m
        alertname: RoundcrawlNotScraped
        exp_alerts:
          - exp_labels: {severity: critical, store: gone}
            exp_annotations: {summary: "No metrics come from gone. It is down, or cannot read its store."}

  - name: Nothing has ever been scraped
    interval: 1m
    input_series:
      - {series: 'up{job="roundcrawl"}', values: 0x20}
    alert_rule_test:
      - eval_time: 10m
        alertname: RoundcrawlNotScraped
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No metrics come from any crawl. It is down, or cannot read its store."}
