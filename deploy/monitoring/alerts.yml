# Alert rules for Prometheus. Every process of a crawl serves the same figures, so each rule takes the highest.
groups:
  - name: roundcrawl
    rules:
      # Both times have to exceed your longest round. The ranges bridge a change of the process that serves.
      - alert: RoundcrawlStalled
        expr: |
          max by (job, store) (last_over_time(roundcrawl_work_due[5m])) == 1
          and time() - max by (job, store) (last_over_time(roundcrawl_last_commit_timestamp_seconds[5m])) > 15 * 60
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.store }} has work, but commits no round. Run `roundcrawl status`."

      - alert: RoundcrawlHotPagesOverdue
        expr: max by (job, store) (last_over_time(roundcrawl_overdue_hot_pages[5m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Hot pages of {{ $labels.store }} that have not been checked for an hour: {{ $value }}."

      # The first half names a crawl that has gone within the last day. The second holds while there is none at all.
      - alert: RoundcrawlNotScraped
        expr: |
          (
            group by (job, store) (last_over_time(roundcrawl_work_due[1d]))
            unless group by (job, store) (last_over_time(roundcrawl_work_due[5m]))
          )
          or on () absent_over_time(roundcrawl_work_due[5m])
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: 'No metrics come from {{ or $labels.store "any crawl" }}. It is down, or cannot read its store.'
