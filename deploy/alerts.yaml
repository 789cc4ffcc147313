# Prometheus rules about the health of the pipeline. They say nothing about any patient, and are not clinical alarms.
groups:
  - name: streamsnip
    rules:
      - alert: StreamsnipAbsent
        expr: absent(streamsnip_ready)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No streamsnip daemon can be scraped, so no summaries may be coming out.

      - alert: StreamsnipNotReady
        expr: streamsnip_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not ready; its /readyz says what it waits for."

      - alert: StreamsnipRestarting
        expr: changes(process_start_time_seconds[30m]) >= 3 and on (job, instance) streamsnip_ready
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."

      - alert: StreamsnipNoInput
        expr: sum by (job) (rate(streamsnip_input_records_total[5m])) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Nothing is being read from the input topic.

      - alert: StreamsnipNoSummaries
        expr: >-
          sum by (job) (rate(streamsnip_summaries_total[10m])) == 0
          and sum by (job) (rate(streamsnip_input_records_total[10m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Input is being read, but no summary is published.

      - alert: StreamsnipSummariesLate
        expr: histogram_quantile(0.99, sum by (job, le) (rate(streamsnip_summary_delay_seconds_bucket[5m]))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than 1% of summaries take over 5 s; add cores or instances.

      - alert: StreamsnipFallingBehind
        expr: >-
          sum by (job) (streamsnip_lag_records) > 1000
          and sum by (job) (deriv(streamsnip_lag_records[5m])) >= 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The backlog on the input topic is not shrinking.

      - alert: StreamsnipRejectingInput
        expr: >-
          sum by (job, cause) (rate(streamsnip_rejects_total[5m]))
          > on (job) group_left 0.001 * sum by (job) (rate(streamsnip_input_records_total[5m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 0.1% of the input is dead-lettered as {{ $labels.cause }}; see streamsnip tail --dead-letters."

      - alert: StreamsnipRefusingStreams
        expr: rate(streamsnip_rejects_total{cause=~"stream_limit|memory_limit"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses streams at its {{ $labels.cause }}."

      - alert: StreamsnipNearItsLimits
        expr: >-
          streamsnip_window_bytes > 0.9 * streamsnip_window_bytes_limit
          or streamsnip_streams > 0.9 * streamsnip_streams_limit
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has used 90% of streams.limits."

      - alert: StreamsnipStreamInTrouble
        expr: increase(streamsnip_events_total{kind=~"fault|unusable_settings"}[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A stream on {{ $labels.instance }} has had a {{ $labels.kind }} event; the log names it."

      - alert: StreamsnipTransactionsFailing
        expr: increase(streamsnip_aborts_total[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps giving up transactions; check the brokers."

      - alert: StreamsnipBedInTwoPartitions
        expr: streamsnip_split_streams > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A bed arrives in two partitions; give all producers the same key and partitioner. The log names it.

      - alert: StreamsnipTopicAtRisk
        expr: streamsnip_topic_risks > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A topic has too few replicas, or keeps data for too long; the log says what to set.

      - alert: StreamsnipListenerNotReady
        expr: streamsnip_listen_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The HL7 listener {{ $labels.instance }} cannot reach Kafka, so it takes nothing from the gateways."

      - alert: StreamsnipListenerNotStoring
        expr: rate(streamsnip_listen_messages_total{outcome=~"rejected|failed"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The HL7 listener {{ $labels.instance }} keeps answering messages as {{ $labels.outcome }}."

      - alert: StreamsnipListenerRefusing
        expr: rate(streamsnip_listen_refused_connections_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The HL7 listener {{ $labels.instance }} keeps refusing connections, at its limit or for their TLS."
