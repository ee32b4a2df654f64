# `docker compose up` prints the address and the first password.
# Set WEIGHIN_DOMAIN to go public with HTTPS. See docs/hosting.md.

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "5"}

x-weighin: &weighin
  <<: *service
  build: {context: ., target: weighin}
  init: true
  cap_drop: [ALL]
  environment:
    DATABASE_URL: postgres://weighin@postgres/weighin
    DATABASE_PASSWORD_FILE: /secrets/postgres-password
    REDIS_URL: redis://redis:6379/0
    WEIGHIN_DOMAIN: ${WEIGHIN_DOMAIN:-}
    WEIGHIN_PROXIES: ${WEIGHIN_PROXIES:-1}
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
  proxy:
    <<: *service
    build: {context: ., target: proxy}
    environment:
      WEIGHIN_DOMAIN: ${WEIGHIN_DOMAIN:-}
      WEIGHIN_PROXY_OPTIONS: ${WEIGHIN_PROXY_OPTIONS:-}
    sysctls:
      net.ipv4.ip_unprivileged_port_start: 0
    ports:
      - 127.0.0.1:8000:8000
      # Nothing answers on these two until there is a domain.
      - ${WEIGHIN_HTTP_PORT:-80}:80
      - ${WEIGHIN_HTTPS_PORT:-443}:443
    volumes:
      - certificates:/certificates
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8000/health/"]
      interval: 10s
      timeout: 5s
      start_period: 2m

  web:
    <<: *weighin
    command: [weighin, serve, --host, 0.0.0.0, --port, "8000", --workers, "0"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/health/")
      interval: 10s
      timeout: 10s
      start_period: 2m

  worker:
    <<: *weighin
    command: [weighin, worker, --workers, "2"]
    # A process's own low priority counts for nothing against other containers.
    cpu_shares: 100
    healthcheck:
      test: [CMD, weighin, health]
      interval: 1m
      timeout: 30s
      start_period: 2m

  postgres:
    <<: *service
    build: {context: ., target: database}
    # The password is generated at the first start, and shared through a volume.
    # A failed statement is not logged, because it would quote tokens and ids.
    entrypoint:
      - sh
      - -c
      - >-
        test -s "$$POSTGRES_PASSWORD_FILE" ||
        head -c 24 /dev/urandom | base64 > "$$POSTGRES_PASSWORD_FILE";
        exec docker-entrypoint.sh postgres
        -c log_min_error_statement=panic -c log_error_verbosity=terse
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
    <<: *service
    image: redis:7
    user: redis
    # Jobs are rows in PostgreSQL, so Redis has nothing to keep.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  certificates:
  data:
  postgres:
  secrets:
