# `docker compose up` prints the address and the first password. See docs/hosting.md.

x-weighin: &weighin
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://weighin@postgres/weighin
    DATABASE_PASSWORD_FILE: /secrets/postgres-password
    REDIS_URL: redis://redis:6379/0
    WEIGHIN_URL: ${WEIGHIN_URL:-}
    WEIGHIN_RECAPTCHA_SECRET: ${WEIGHIN_RECAPTCHA_SECRET:-}
  volumes:
    - data:/data
    - secrets:/secrets:ro
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *weighin
    command: [weighin, serve, --host, 0.0.0.0, --port, "8000", --workers, "0"]
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *weighin
    command: [weighin, worker, --workers, "2"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    # The password is generated at the first start, and shared through a volume.
    entrypoint:
      - sh
      - -c
      - >-
        test -s "$$POSTGRES_PASSWORD_FILE" ||
        head -c 24 /dev/urandom | base64 > "$$POSTGRES_PASSWORD_FILE";
        exec docker-entrypoint.sh postgres
    environment:
      POSTGRES_USER: weighin
      POSTGRES_PASSWORD_FILE: /secrets/postgres-password
    volumes:
      - postgres:/var/lib/postgresql/data
      - secrets:/secrets
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, weighin]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # Jobs are rows in PostgreSQL, so Redis has nothing to keep.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  data:
  postgres:
  secrets:
