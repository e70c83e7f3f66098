# A server and its database. docs/operations.md says how to start them.
services:
  trodden:
    build: .
    depends_on:
      database:
        condition: service_healthy
    environment:
      # The database is reached only on this file's own network.
      TRODDEN_STORE: host=database user=trodden dbname=trodden sslmode=disable
      PGPASSWORD: ${DATABASE_PASSWORD:?choose a password for the database}
    ports:
      - 127.0.0.1:8377:8377
    volumes:
      - home:/home/trodden
    # Chromium's sandbox makes namespaces, which Docker otherwise forbids.
    cap_add:
      - SYS_ADMIN
    shm_size: 1gb
    # A call under way is finished first.
    stop_grace_period: 3m
    restart: unless-stopped

  database:
    image: postgres:15
    environment:
      POSTGRES_USER: trodden
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?choose a password for the database}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=trodden]
      interval: 2s
      retries: 30
    volumes:
      - database:/var/lib/postgresql/data
    restart: unless-stopped

volumes:
  home:
  database:
