# Settings for `streamsnip run --config config.yaml`. Every value here is the default, so delete what you do not change.
# A variable such as STREAMSNIP_KAFKA__BOOTSTRAP overrides the file. docs/configuration.md lists every setting, and
# `streamsnip run --config config.yaml --check` prints those in force.

kafka:
  bootstrap: localhost:9092      # several with commas
  group: streamsnip              # instances in one group share the streams
  topics:                        # created if they are missing, checked if not
    input: streamsnip.input
    snippets: streamsnip.snippets
    events: streamsnip.events
    dead_letters: streamsnip.dead-letters
    state: streamsnip.state
    # current: streamsnip.current      # these two are named after `snippets` unless set
    # sightings: streamsnip.sightings
  partitions: 12                 # of the topics that are created; at most this many instances have work
  retention:                     # how long the topics that are created keep their records, which are patient data
    input: 7d
    snippets: 7d
    events: 7d
    dead_letters: 7d
  # tls:
  #   ca_file: /etc/streamsnip/ca.pem
  # sasl:
  #   username: streamsnip       # give the password in STREAMSNIP_KAFKA__SASL__PASSWORD

feed:
  format: chunk                  # chunk, fhir, hl7 or sample; each has its own settings below its name

listen:                          # for `streamsnip listen`, which takes HL7 over MLLP
  host: 127.0.0.1
  port: 2575

streams:
  # Unless they are set, these three grow to suit a slow channel, such as one value a minute.
  # window: 1h                   # how far back a summary looks
  # length: 4s                   # of a snippet
  # every: 30s                   # of the stream's own time between summaries
  k: 3                           # snippets a summary, or auto
  silent_after: 60s              # without a chunk, a stream is reported silent
  # channels:                    # exceptions by channel name, or a pattern like MDC_ECG_*; the rest is inherited
  #   Resp:
  #     length: 16s
  #   SpO2:
  #     invalid: [0]             # values that mean "no reading"
  #   HR:                        # one value a minute
  #     window: 24h
  #     length: 30m
  #     every: 5m
  limits:                        # of one instance; what exceeds them is dead-lettered
    streams: 1000
    # memory: 16GiB              # for windows; unless set, at most 60% of the machine or container

daemon:
  start: window                  # where a new group starts: window (one window back), beginning or end
  # workers: 4                   # one a core unless set

# jobs:
#   root: /srv/archives          # turns on shapelet mining on request, for the archives in this folder

http:                            # /metrics, /healthz and /readyz
  host: 127.0.0.1
  port: 9464                     # a second instance on this machine needs another, such as 9466

logs:
  level: info
