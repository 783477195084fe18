# Needs Docker Compose 2.24 or later, for the optional s3.env file.
#
# docker compose up --build --detach --scale extractor=4
# docker compose exec summarizer struclick enqueue --trails trails.csv --pages pages.warc.gz --entities entities --wait
name: struclick

x-struclick: &struclick
  build: .
  init: true
  # An `environment` in a service would replace this mapping, not extend it.
  environment: &environment
    STRUCLICK_BROKER_URL: ${STRUCLICK_COMPOSE_BROKER_URL:-redis://redis:6379/0}
    STRUCLICK_STORE: ${STRUCLICK_COMPOSE_STORE:-/store}
    STRUCLICK_LEASE_SECONDS: ${STRUCLICK_LEASE_SECONDS:-60}
    STRUCLICK_TASK_SECONDS: ${STRUCLICK_TASK_SECONDS:-21600}
  # For a bucket: AWS_ACCESS_KEY_ID and the like.
  env_file:
    - path: s3.env
      required: false
  volumes:
    - store:/store
    # The short syntax would read a relative path such as `data` as a volume name.
    - type: bind
      source: ${STRUCLICK_INPUTS:-./examples/music}
      target: /inputs
      read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &logging
    driver: local

x-worker: &worker
  <<: *struclick
  restart: unless-stopped
  # Longer than STRUCLICK_STOP_SECONDS (20), for which a stopped worker continues its task.
  stop_grace_period: 30s
  depends_on:
    redis:
      condition: service_healthy

x-checks: &checks
  interval: 30s
  timeout: 20s
  start_period: 60s
  retries: 3

services:
  redis:
    image: redis:8-alpine
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    restart: unless-stopped
    volumes:
      - redis:/data
    logging: *logging
    healthcheck:
      # A command that fails while the data is still loading.
      test: [CMD, redis-cli, -e, dbsize]
      interval: 2s
      timeout: 5s
      start_period: 60s
      retries: 5

  summarizer:
    <<: *worker
    command: [worker, summarizer]
    healthcheck:
      <<: *checks
      test: [CMD, struclick, worker, summarizer, --check]

  extractor:
    <<: *worker
    command: [worker, extractor]
    healthcheck:
      <<: *checks
      test: [CMD, struclick, worker, extractor, --check]

  authority:
    <<: *worker
    command: [worker, authority]
    healthcheck:
      <<: *checks
      test: [CMD, struclick, worker, authority, --check]

  merger:
    <<: *worker
    command: [worker, merger]
    healthcheck:
      <<: *checks
      test: [CMD, struclick, worker, merger, --check]

  # It reads only the store, so it answers even while Redis is down.
  web:
    <<: *struclick
    command: [serve, --host, 0.0.0.0, --port, "8000", --allow-host, web]
    # The review pages need this token. If it is empty, `docker compose logs web` shows a generated one.
    environment:
      <<: *environment
      STRUCLICK_TOKEN: ${STRUCLICK_TOKEN:-}
    restart: unless-stopped
    ports:
      - 127.0.0.1:${STRUCLICK_PORT:-8000}:8000
    healthcheck:
      <<: *checks
      test:
        - CMD
        - python
        - -Ic
        - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/health')

volumes:
  redis:
  store:
