# docs/deployment.md says how to use this. It needs a .env file, made from .env.example.
name: counterproof

x-service: &service
  restart: unless-stopped
  logging:
    driver: json-file
    options: { max-size: 20m, max-file: "10" }

x-probe: &probe
  interval: 20s
  timeout: 15s
  retries: 3
  start_period: 2m

# Each of these migrates the database as it starts, one at a time.
x-counterproof: &counterproof
  <<: *service
  build: .
  init: true
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    COUNTERPROOF_SECRET_KEY: ${COUNTERPROOF_SECRET_KEY:?set it in .env}
    DATABASE_URL: postgres://counterproof:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/counterproof
    CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    COUNTERPROOF_LOG_FORMAT: ${COUNTERPROOF_LOG_FORMAT:-json}
    COUNTERPROOF_LOG_LEVEL: ${COUNTERPROOF_LOG_LEVEL:-info}
  volumes:
    - data:/data
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *counterproof
    command: [counterproof, web, --host, 0.0.0.0, --port, "8000", --web-processes, "${WEB_PROCESSES:-4}"]
    ports:
      - 127.0.0.1:${PORT:-8000}:8000
    healthcheck:
      <<: *probe
      test:
        - CMD
        - python
        - -c
        - |
          import http.client, sys
          web = http.client.HTTPConnection("127.0.0.1", 8000)
          web.request("GET", "/health")
          sys.exit(web.getresponse().status != 200)

  worker:
    <<: *counterproof
    command: [counterproof, worker, --workers, "${WORKERS_EACH:-2}"]
    deploy:
      replicas: ${WORKER_CONTAINERS:-1}
    healthcheck:
      <<: *probe
      test: [CMD, counterproof, health, worker]

  sweeper:
    <<: *counterproof
    command: [counterproof, sweeper]
    healthcheck:
      <<: *probe
      test: [CMD, counterproof, health, sweeper]

  postgres:
    <<: *service
    image: postgres:15
    command: [postgres, -c, max_connections=200]
    shm_size: 256m
    stop_grace_period: 1m
    environment:
      POSTGRES_USER: counterproof
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *probe
      interval: 5s
      # Over TCP, which stays closed while the image is still making the database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, counterproof]

  redis:
    <<: *service
    image: redis:7
    # It holds only wake-ups, which the sweeper sends again, so it saves nothing.
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      <<: *probe
      interval: 5s
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -q PONG]

volumes:
  data:
  database:
