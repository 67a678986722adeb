# docs/deployment.md says how to start this. It needs POSTGRES_PASSWORD and REDIS_PASSWORD, and has no defaults.
name: tempoloom

x-settings: &settings
  TEMPOLOOM_DATABASE_URL: postgresql://tempoloom:${POSTGRES_PASSWORD:?see docs/deployment.md}@postgres/tempoloom
  TEMPOLOOM_BROKER_URL: ${OUTSIDE_REDIS_URL:-redis://:${REDIS_PASSWORD:?see docs/deployment.md}@redis/0}
  TEMPOLOOM_BROKER_CA_FILE: ${TEMPOLOOM_BROKER_CA_FILE:+/run/broker-ca.pem}
  # Each of these is passed on if the shell or .env sets it.
  TEMPOLOOM_CHECKPOINT_BYTES:
  TEMPOLOOM_CHECKPOINT_DIR:
  TEMPOLOOM_CLIENT_TIMEOUT_SECONDS:
  TEMPOLOOM_DATABASE_TIMEOUT_SECONDS:
  TEMPOLOOM_DEVICE:
  TEMPOLOOM_DOWNLOADS:
  TEMPOLOOM_KEEP_RESULTS_DAYS:
  TEMPOLOOM_LARGE_DOWNLOAD_BYTES:
  TEMPOLOOM_LEASE_SECONDS:
  TEMPOLOOM_MAX_ATTEMPTS:
  TEMPOLOOM_MAX_BYTES:
  TEMPOLOOM_MAX_COLUMNS:
  TEMPOLOOM_MAX_FIELD_LENGTH:
  TEMPOLOOM_MAX_JOB_MEMORY:
  TEMPOLOOM_MAX_JOB_SECONDS:
  TEMPOLOOM_MAX_MEMORY_EVENTS:
  TEMPOLOOM_MAX_NETWORK_EVENTS:
  TEMPOLOOM_MAX_QUEUED_JOBS:
  TEMPOLOOM_MAX_READ_MEMORY:
  TEMPOLOOM_MAX_READ_SECONDS:
  TEMPOLOOM_MAX_ROWS:
  TEMPOLOOM_MAX_STORED_BYTES:
  TEMPOLOOM_PART_EVENTS:
  TEMPOLOOM_READERS:
  TEMPOLOOM_REQUIRE_KEYS:
  TEMPOLOOM_SIGN_IN_HOURS:
  TEMPOLOOM_WEBHOOK_HOSTS:
  TEMPOLOOM_WEBHOOK_NETWORKS:

x-tempoloom: &tempoloom
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment: *settings
  volumes:
    - type: bind
      source: ${TEMPOLOOM_BROKER_CA_FILE:-/dev/null}
      target: /run/broker-ca.pem
      read_only: true
      bind: { create_host_path: false }
    - { type: volume, source: downloads, target: /var/lib/tempoloom }  # for TEMPOLOOM_DOWNLOADS
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  api:
    <<: *tempoloom
    command: [serve, --host, 0.0.0.0, --workers, "0"]
    ports: ["${PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *tempoloom
    command: [worker, --no-gpu]

  gpu-worker:
    <<: *tempoloom
    profiles: [gpu]
    build: { context: ., args: { DEVICE: gpu } }
    command: [worker, --gpu]
    environment:
      <<: *settings
      TEMPOLOOM_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

  migrate:
    <<: *tempoloom
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tempoloom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deployment.md}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that runs during the first setup answers on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tempoloom]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # Nothing is saved: lost messages are sent again from the database.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?see docs/deployment.md}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see docs/deployment.md}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30

volumes:
  database:
  downloads:
