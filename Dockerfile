# The server with Chromium. compose.yaml runs it beside PostgreSQL.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package trodden-cli

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates chromium chromium-headless-shell chromium-sandbox curl fonts-liberation libnss3-tools tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 trodden
COPY --from=build /source/target/release/trodden /usr/local/bin/trodden
# Chromium keeps its sandbox only for a user other than root.
USER 1000
WORKDIR /home/trodden
VOLUME /home/trodden
EXPOSE 8377
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8377/healthz"]
# tini collects the processes that a browser leaves behind.
ENTRYPOINT ["tini", "--", "trodden"]
CMD ["serve", "--host", "0.0.0.0"]
