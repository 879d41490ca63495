# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a restart is quiet, and an outage is not
    interval: 1m
    input_series:
      - { series: 'up{job="bardo", instance="a"}', values: 1 0 1 1 0x10 }
    alert_rule_test:
      - { alertname: BardoDown, eval_time: 2m, exp_alerts: [] }
      - alertname: BardoDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No Bardo server answers. Nobody watches the Golems, and they trade on.
      - { alertname: BardoServerDown, eval_time: 12m, exp_alerts: [] }

  - name: one server of two is down
    interval: 1m
    input_series:
      - { series: 'up{job="bardo", instance="a"}', values: 1 0x10 }
      - { series: 'up{job="bardo", instance="b"}', values: 1x11 }
    alert_rule_test:
      - { alertname: BardoServerDown, eval_time: 4m, exp_alerts: [] }
      - alertname: BardoServerDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a, job: bardo }
            exp_annotations:
              summary: a does not answer. The other servers carry its load.
      - { alertname: BardoDown, eval_time: 7m, exp_alerts: [] }

  - name: one restart, then a loop of them
    interval: 1m
    input_series:
      - { series: 'process_start_time_seconds{job="bardo", instance="a"}', values: 1 2 2 2 3 4 }
    alert_rule_test:
      - { alertname: BardoRestarting, eval_time: 3m, exp_alerts: [] }
      - alertname: BardoRestarting
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: a keeps restarting. Read its log.

  - name: a worker is replaced, and later is not
    interval: 1m
    input_series:
      - { series: 'bardo_worker_up{job="bardo", instance="a", worker="1"}', values: 1x15 }
      - { series: 'bardo_worker_up{job="bardo", instance="a", worker="2"}', values: 1 0 1x4 0x8 }
    alert_rule_test:
      - { alertname: BardoWorkerDown, eval_time: 6m, exp_alerts: [] }
      - alertname: BardoWorkerDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: A worker of a does not come back. Read its log.

  - name: one worker loses the database
    interval: 1m
    input_series:
      - { series: 'bardo_store_up{job="bardo", instance="a", worker="1"}', values: 1x5 }
      - { series: 'bardo_store_up{job="bardo", instance="a", worker="2"}', values: 1 1 0x3 }
    alert_rule_test:
      - { alertname: BardoStoreDown, eval_time: 2m, exp_alerts: [] }
      - alertname: BardoStoreDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: { severity: critical, instance: a }
            exp_annotations:
              summary: a cannot reach its database, and sends no command but a halt.

  - name: real Golems go out of reach, and simulated ones don't count
    interval: 1m
    input_series:
      - { series: 'bardo_golems{link="live", simulated="false"}', values: 3x9 1x10 }
      - { series: 'bardo_golems{link="reconnecting", simulated="false"}', values: 1x9 3x10 }
      - { series: 'bardo_golems{link="reconnecting", simulated="true"}', values: 9x20 }
      - { series: 'bardo_golems{link="refused", simulated="true"}', values: 1x20 }
    alert_rule_test:
      - { alertname: BardoLostMostGolems, eval_time: 9m, exp_alerts: [] }
      - alertname: BardoLostMostGolems
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Most real Golems cannot be reached. Check the server's own network first.
      - { alertname: BardoGolemRefused, eval_time: 20m, exp_alerts: [] }

  - name: a token stays refused
    interval: 1m
    input_series:
      - { series: 'bardo_golems{link="refused", simulated="false"}', values: 1x20 }
    alert_rule_test:
      - alertname: BardoGolemRefused
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A real Golem's token or address is refused. `bardo doctor` names it.

  - name: the outbox empties once, then never
    interval: 1m
    input_series:
      - { series: 'bardo_outbox_waiting', values: 2x9 0 1x20 }
      - { series: 'bardo_alert_deliveries_total{outcome="dropped"}', values: 0x20 1x5 }
      - { series: 'bardo_alert_deliveries_total{outcome="failed"}', values: 0+1x26 }
    alert_rule_test:
      - { alertname: BardoAlertsStuck, eval_time: 20m, exp_alerts: [] }
      - alertname: BardoAlertsStuck
        eval_time: 27m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Alert messages are not getting out. `alert test` says why.
      - { alertname: BardoAlertsDropped, eval_time: 20m, exp_alerts: [] }
      - alertname: BardoAlertsDropped
        eval_time: 22m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: An alert message was given up on.

  - name: a command goes unanswered
    interval: 1m
    input_series:
      - { series: 'bardo_commands_total{outcome="unknown"}', values: 0x4 1x20 }
      - { series: 'bardo_commands_total{outcome="refused"}', values: 0+1x25 }
    alert_rule_test:
      - { alertname: BardoCommandUnknown, eval_time: 4m, exp_alerts: [] }
      - alertname: BardoCommandUnknown
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A Golem did not answer a command, and may have carried it out. See `audit`.
      - { alertname: BardoCommandUnknown, eval_time: 20m, exp_alerts: [] }

  - name: a fifth of one server's timers are late
    interval: 1m
    input_series:
      - { series: 'bardo_loop_lag_seconds_bucket{job="bardo", instance="a", le="0.25"}', values: 0+80x20 }
      - { series: 'bardo_loop_lag_seconds_count{job="bardo", instance="a"}', values: 0+100x20 }
      - { series: 'bardo_loop_lag_seconds_bucket{job="bardo", instance="b", le="0.25"}', values: 0+99x20 }
      - { series: 'bardo_loop_lag_seconds_count{job="bardo", instance="b"}', values: 0+100x20 }
    alert_rule_test:
      - { alertname: BardoOverloaded, eval_time: 5m, exp_alerts: [] }
      - alertname: BardoOverloaded
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: a runs late. Add workers or servers.

  - name: a server fills up
    interval: 1m
    input_series:
      - { series: 'bardo_ssh_connections{job="bardo", instance="a"}', values: 800x9 950x10 }
      - { series: 'bardo_ssh_connections_limit{job="bardo", instance="a"}', values: 1000x20 }
      - { series: 'process_open_fds{job="bardo", instance="a"}', values: 800x9 950x10 }
      - { series: 'process_max_fds{job="bardo", instance="a"}', values: 1024x20 }
    alert_rule_test:
      - { alertname: BardoNearlyFull, eval_time: 9m, exp_alerts: [] }
      - alertname: BardoNearlyFull
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: a is near max_connections.
      - { alertname: BardoOutOfFiles, eval_time: 9m, exp_alerts: [] }
      - alertname: BardoOutOfFiles
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: a is near its limit on open files.
