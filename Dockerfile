# Untried: this file has not been built with a Docker engine.
FROM rust:1.100-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release

# Hooks' commands run in this image. Extend it with the programs that yours need.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 hookwright \
    && install -d -m 700 -o hookwright -g hookwright /data /workspace
COPY --from=build /source/target/release/hookwright /usr/local/bin/
USER hookwright
WORKDIR /workspace
ENV HOOKWRIGHT_LISTEN=0.0.0.0:7733 HOOKWRIGHT_DATA=/data
VOLUME /data
EXPOSE 7733
HEALTHCHECK CMD ["curl", "-fsS", "http://127.0.0.1:7733/readyz"]
ENTRYPOINT ["tini", "--", "hookwright"]
CMD ["serve"]
