# Untried: this file has not been run with a Docker engine.
# It needs POSTGRES_PASSWORD and HOOKWRIGHT_SECRET_KEY in `.env`; `openssl rand -hex 32` makes a good value for each.
services:
  hookwright:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    ports: ["127.0.0.1:7733:7733"]
    environment:
      HOOKWRIGHT_DATABASE: postgres://hookwright:${POSTGRES_PASSWORD:?}@postgres/hookwright
      HOOKWRIGHT_SECRET_KEY: ${HOOKWRIGHT_SECRET_KEY:?}
    volumes: ["data:/data", "workspace:/workspace"]
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hookwright
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "hookwright"]
      interval: 5s

volumes:
  data:
  workspace:
  postgres:
