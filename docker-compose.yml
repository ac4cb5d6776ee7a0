# refold with its event log in PostgreSQL and its tables in MySQL. Secrets come from .env: see .env.example.
name: refold

x-checked: &checked
  interval: 5s
  timeout: 5s
  retries: 30

services:
  refold:
    build: .
    init: true
    restart: unless-stopped
    # Longer than SERVER_SHUTDOWN_TIMEOUT_SECONDS, so that running tools can finish.
    stop_grace_period: 20s
    ports: ["127.0.0.1:8080:8080"]
    environment:
      # The passwords stand apart from the URLs, so they may hold any character.
      EVENT_STORE_URL: ${EVENT_STORE_URL:-postgres://refold@postgres/refold}
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      MYSQL_HOST: mysql
      MYSQL_DATABASE: refold
      MYSQL_USER: refold
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?Set it in .env}
      KAFKA_BOOTSTRAP_SERVERS: kafka:19092
      REDIS_URL: redis://redis
      JWT_SECRET: ${JWT_SECRET:?Set it in .env}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
    volumes: ["refold:/app/.refold"]
    healthcheck:
      <<: *checked
      test: ["CMD", "node", "-e", "fetch('http://127.0.0.1:8080/ping').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    depends_on:
      postgres: { condition: service_healthy }
      mysql: { condition: service_healthy }
      redis: { condition: service_healthy }

  postgres:
    image: postgres:15
    restart: unless-stopped
    ports: ["127.0.0.1:5432:5432"]
    environment:
      POSTGRES_USER: refold
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *checked
      # Over TCP, because the server that first sets the database up listens only on its socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "refold"]

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    ports: ["127.0.0.1:3306:3306"]
    environment:
      MYSQL_DATABASE: refold
      MYSQL_USER: refold
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?Set it in .env}
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:?Set it in .env}
    volumes: ["mysql:/var/lib/mysql"]
    healthcheck:
      <<: *checked
      # It succeeds whenever the server answers, so it needs no password.
      test: ["CMD", "mysqladmin", "ping", "--host", "127.0.0.1", "--silent"]

  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", "", "--appendonly", "no"]
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      <<: *checked
      test: ["CMD", "redis-cli", "ping"]

  kafka:
    # Not 4: the kafkajs client predates it.
    image: apache/kafka:3.9.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,NETWORK://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,NETWORK://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,NETWORK:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: NETWORK
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
    healthcheck:
      <<: *checked
      timeout: 15s
      test: ["CMD", "/opt/kafka/bin/kafka-broker-api-versions.sh", "--bootstrap-server", "127.0.0.1:9092"]

  # docker compose --profile esdb up, with EVENT_STORE_URL=esdb://eventstoredb:2113?tls=false in .env
  eventstoredb:
    profiles: [esdb]
    image: eventstore/eventstore:24.10
    restart: unless-stopped
    ports: ["127.0.0.1:2113:2113"]
    environment:
      EVENTSTORE_INSECURE: "true"
    volumes: ["eventstoredb:/var/lib/eventstore"]
    healthcheck:
      <<: *checked
      test: ["CMD", "curl", "--fail", "--silent", "http://127.0.0.1:2113/health/live"]

volumes:
  refold:
  postgres:
  mysql:
  eventstoredb:
