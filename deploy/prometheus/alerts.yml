# Bardo alerts owners about their Golems. These rules watch Bardo, which cannot report its own death.
groups:
  - name: bardo
    rules:
      - alert: BardoDown
        expr: absent(up{job="bardo"} == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No Bardo server answers. Nobody watches the Golems, and they trade on.

      - alert: BardoServerDown
        expr: up{job="bardo"} == 0 and on (job) max by (job) (up{job="bardo"}) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer. The other servers carry its load."

      - alert: BardoRestarting
        expr: max by (instance) (changes(process_start_time_seconds{job="bardo"}[15m])) >= 3
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps restarting. Read its log."

      - alert: BardoWorkerDown # only a server with several workers has this series
        expr: min by (instance) (bardo_worker_up) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A worker of {{ $labels.instance }} does not come back. Read its log."

      - alert: BardoStoreDown
        expr: min by (instance) (bardo_store_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach its database, and sends no command but a halt."

      - alert: BardoLostMostGolems
        expr: >-
          sum(bardo_golems{simulated="false", link=~"connecting|reconnecting"})
          > sum(bardo_golems{simulated="false"}) / 2
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Most real Golems cannot be reached. Check the server's own network first.

      - alert: BardoGolemRefused
        expr: sum(bardo_golems{simulated="false", link="refused"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A real Golem's token or address is refused. `bardo doctor` names it.

      - alert: BardoAlertsStuck
        expr: max(bardo_outbox_waiting) > 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: Alert messages are not getting out. `alert test` says why.

      - alert: BardoAlertsDropped
        expr: sum(increase(bardo_alert_deliveries_total{outcome="dropped"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: An alert message was given up on.

      - alert: BardoCommandUnknown
        expr: sum(increase(bardo_commands_total{outcome="unknown"}[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A Golem did not answer a command, and may have carried it out. See `audit`.

      - alert: BardoOverloaded
        expr: >-
          min by (instance) (rate(bardo_loop_lag_seconds_bucket{le="0.25"}[5m])
          / ignoring (le) rate(bardo_loop_lag_seconds_count[5m])) < 0.9
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} runs late. Add workers or servers."

      - alert: BardoNearlyFull
        expr: max by (instance) (bardo_ssh_connections / bardo_ssh_connections_limit) > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is near max_connections."

      - alert: BardoOutOfFiles
        expr: max by (instance) (process_open_fds{job="bardo"} / process_max_fds{job="bardo"}) > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is near its limit on open files."
