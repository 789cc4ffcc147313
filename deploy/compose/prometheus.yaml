global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files:
  - ../alerts.yaml
scrape_configs:
  - job_name: streamsnip
    # One target for each container, so that `--scale daemon=2` works.
    dns_sd_configs:
      - names: [daemon]
        type: A
        port: 9464
  - job_name: streamsnip-listener
    dns_sd_configs:
      - names: [listener]
        type: A
        port: 9465
