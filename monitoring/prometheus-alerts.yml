# Alerts on cfgprofd's /metrics. List this file under rule_files, and name the scrape job cfgprof.
groups:
  - name: cfgprof
    rules:
      - alert: CfgprofDown
        expr: up{job="cfgprof"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: cfgprofd on {{ $labels.instance }} cannot be scraped. See `journalctl -u cfgprofd`.

      - alert: CfgprofUnhealthy
        expr: cfgprof_healthy == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: cfgprofd on {{ $labels.instance }} hangs, or cannot write its database. /healthz says which.

      # An idle machine gives no samples, and needs none.
      - alert: CfgprofNoSamples
        expr: >-
          rate(cfgprof_samples_kept_total[15m]) == 0
          and rate(cfgprof_profiled_cpu_seconds_total[15m]) > 0.1
          and cfgprof_healthy == 1 and cfgprof_paused == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is busy, but no samples are kept. See `cfgprof status`, and the rules."

      # Excluded and duplicate samples are dropped on purpose.
      - alert: CfgprofDroppingSamples
        expr: >-
          sum without (reason) (rate(cfgprof_samples_dropped_total{reason!~"excluded|duplicate"}[15m]))
          > 0.1 * rate(cfgprof_samples_kept_total[15m]) + 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: cfgprofd on {{ $labels.instance }} drops many samples. `cfgprof status` gives the reasons.

      # Idling is allowed 0.02% of a CPU on top of the limit.
      - alert: CfgprofOverBudget
        expr: >-
          rate(cfgprof_added_cpu_seconds_total[30m]) - 0.0002
          > cfgprof_overhead_limit_ratio * rate(cfgprof_profiled_cpu_seconds_total[30m])
          and rate(cfgprof_profiled_cpu_seconds_total[30m]) > 0.1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Profiling {{ $labels.instance }} costs more CPU time than its `overhead` setting allows.

      # The longest interval between shipments is an hour.
      - alert: CfgprofSpoolLagging
        expr: cfgprof_spool_lag_seconds > 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not shipped to ClickHouse for over an hour. See `journalctl -u cfgprofd`."

      - alert: CfgprofSpoolOverflowing
        expr: increase(cfgprof_spool_lost_samples_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is deleting samples that it could not ship."
