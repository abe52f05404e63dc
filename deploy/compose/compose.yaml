# Assent, PostgreSQL and Caddy on one host. Settings are in .env: start from env.example.
name: assent

services:
  assent:
    build: ../..
    restart: unless-stopped
    environment:
      ASSENT_ORIGIN: https://${ASSENT_HOST:?set it in .env}
      ASSENT_FROM: ${ASSENT_FROM:?set it in .env}
      ASSENT_SMTP_URL: ${ASSENT_SMTP_URL:-}
      ASSENT_RESEND_API_KEY: ${ASSENT_RESEND_API_KEY:-}
      ASSENT_RESEND_WEBHOOK_SECRET: ${ASSENT_RESEND_WEBHOOK_SECRET:-}
      ASSENT_SECRET_KEY: ${ASSENT_SECRET_KEY:?set it in .env}
      ASSENT_API_KEY: ${ASSENT_API_KEY:?set it in .env}
      ASSENT_DATABASE_URL: postgres://assent:${POSTGRES_PASSWORD:?set it in .env}@postgres/assent?sslmode=disable
      ASSENT_CONFIG: /etc/assent/assent.toml
    volumes:
      - ./assent.toml:/etc/assent/assent.toml:ro
    depends_on:
      postgres:
        condition: service_healthy
    stop_grace_period: 30s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: assent
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which stays closed while the first start sets the database up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=assent]
      interval: 5s
      start_period: 60s

  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      ASSENT_HOST: ${ASSENT_HOST:?set it in .env}
      ASSENT_UPSTREAM: assent:8080
    ports: ["80:80", "443:443"]
    volumes:
      - ../Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data

volumes:
  postgres:
  caddy:
