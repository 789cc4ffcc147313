# One broker with no TLS and no replicas, for trying streamsnip out. Every port is published on loopback only.
name: streamsnip

x-streamsnip: &streamsnip
  build:
    context: ../..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - ./config.yaml:/etc/streamsnip/config.yaml:ro
    - cache:/var/cache/streamsnip
  depends_on:
    kafka:
      condition: service_healthy

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://:9092,STACK://:9094,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://localhost:9092,STACK://kafka:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,STACK:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: STACK
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9094", --list]
      interval: 15s
      timeout: 30s
      start_period: 60s

  daemon:
    <<: *streamsnip
    command: [run, --config, /etc/streamsnip/config.yaml]
    environment:
      STREAMSNIP_FEED__FORMAT: ${STREAMSNIP_FEED__FORMAT:-chunk}
    mem_limit: 4g
    stop_grace_period: 45s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/readyz', timeout=5)"]
      interval: 15s
      start_period: 120s

  listener:
    <<: *streamsnip
    profiles: [hl7]
    command: [listen, --config, /etc/streamsnip/config.yaml, --host, 0.0.0.0]
    ports: ["127.0.0.1:2575:2575"]
    environment:
      STREAMSNIP_FEED__FORMAT: ${STREAMSNIP_FEED__FORMAT:-chunk}

  dashboard:
    <<: *streamsnip
    command: [dashboard, --config, /etc/streamsnip/config.yaml, --host, 0.0.0.0]
    ports: ["127.0.0.1:8050:8050"]
    environment:
      STREAMSNIP_DASHBOARD_TOKEN: ${STREAMSNIP_DASHBOARD_TOKEN:?set it to a secret of 16 characters or more}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../alerts.yaml:/etc/alerts.yaml:ro

volumes:
  kafka:
  cache:
