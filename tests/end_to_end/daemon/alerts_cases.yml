# For `promtool test rules`. Each instance has one trouble, or none, and must raise just that alert.
rule_files: [../../../monitoring/prometheus-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="cfgprof", instance="down"}', values: 0x90}
      - {series: 'up{job="cfgprof", instance="blip"}', values: 1x78 0 0 0}
      - {series: 'up{job="other", instance="foreign"}', values: 0x90}
      - {series: 'cfgprof_healthy{instance="sick"}', values: 0x90}

      - {series: 'cfgprof_healthy{instance="well"}', values: 1x90}
      - {series: 'cfgprof_paused{instance="well"}', values: 0x90}
      - {series: 'cfgprof_samples_kept_total{instance="well"}', values: 0+6000x90}
      - {series: 'cfgprof_samples_dropped_total{instance="well", reason="excluded"}', values: 0+9000x90}
      - {series: 'cfgprof_samples_dropped_total{instance="well", reason="lost"}', values: 0+300x90}
      - {series: 'cfgprof_profiled_cpu_seconds_total{instance="well"}', values: 0+60x90}
      - {series: 'cfgprof_added_cpu_seconds_total{instance="well"}', values: 0+0.5x90}
      - {series: 'cfgprof_overhead_limit_ratio{instance="well"}', values: 0.01x90}
      - {series: 'cfgprof_spool_lag_seconds{instance="well"}', values: 600x90}
      - {series: 'cfgprof_spool_lost_samples_total{instance="well"}', values: 500x90}

      - {series: 'cfgprof_healthy{instance="idle"}', values: 1x90}
      - {series: 'cfgprof_paused{instance="idle"}', values: 0x90}
      - {series: 'cfgprof_samples_kept_total{instance="idle"}', values: 0x90}
      - {series: 'cfgprof_samples_dropped_total{instance="idle", reason="no-mapping"}', values: 0+1x90}
      - {series: 'cfgprof_profiled_cpu_seconds_total{instance="idle"}', values: 0+0.1x90}
      - {series: 'cfgprof_added_cpu_seconds_total{instance="idle"}', values: 0+0.02x90}
      - {series: 'cfgprof_overhead_limit_ratio{instance="idle"}', values: 0.01x90}

      - {series: 'cfgprof_healthy{instance="blind"}', values: 1x90}
      - {series: 'cfgprof_paused{instance="blind"}', values: 0x90}
      - {series: 'cfgprof_samples_kept_total{instance="blind"}', values: 7x90}
      - {series: 'cfgprof_profiled_cpu_seconds_total{instance="blind"}', values: 0+60x90}

      - {series: 'cfgprof_samples_kept_total{instance="leaky"}', values: 0+6000x90}
      - {series: 'cfgprof_samples_dropped_total{instance="leaky", reason="lost"}', values: 0+400x90}
      - {series: 'cfgprof_samples_dropped_total{instance="leaky", reason="throttled"}', values: 0+400x90}

      - {series: 'cfgprof_profiled_cpu_seconds_total{instance="costly"}', values: 0+60x90}
      - {series: 'cfgprof_added_cpu_seconds_total{instance="costly"}', values: 0+0.7x90}
      - {series: 'cfgprof_overhead_limit_ratio{instance="costly"}', values: 0.01x90}

      - {series: 'cfgprof_spool_lag_seconds{instance="late"}', values: 0+60x90}
      - {series: 'cfgprof_spool_lost_samples_total{instance="full"}', values: 0+5x90}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="CfgprofDown", instance="down"}', value: 1}
          - {labels: '{alertname="CfgprofUnhealthy", instance="sick"}', value: 1}
          - {labels: '{alertname="CfgprofNoSamples", instance="blind"}', value: 1}
          - {labels: '{alertname="CfgprofDroppingSamples", instance="leaky"}', value: 1}
          - {labels: '{alertname="CfgprofOverBudget", instance="costly"}', value: 1}
          - {labels: '{alertname="CfgprofSpoolLagging", instance="late"}', value: 1}
          - {labels: '{alertname="CfgprofSpoolOverflowing", instance="full"}', value: 1}
