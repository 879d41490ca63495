global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: bardo # the rules go by this name
    static_configs:
      - targets: ["127.0.0.1:9464"] # each server's `metrics` address
