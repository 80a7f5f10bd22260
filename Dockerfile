# One image for the command line, a head and a worker node. docs/cluster.md shows each.
ARG BASE=docker.io/library/debian:bookworm-slim

FROM ${BASE} AS runtime
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3 tini \
    && rm -rf /var/lib/apt/lists/*

FROM runtime AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates g++ python3-dev python3-venv
COPY . /source
RUN python3 -m venv /opt/sprouts \
    && /opt/sprouts/bin/pip install --no-cache-dir /source

FROM runtime
COPY --from=build /opt/sprouts /opt/sprouts
# KubeRay's default command is `ray start`, not `sprouts node`, so the image too has the settings that keep Ray quiet.
RUN useradd --create-home --uid 1000 sprouts \
    && install -d -o sprouts -g sprouts /data \
    && echo '{}' >/home/sprouts/ray_bootstrap_config.yaml \
    && ln -s /opt/sprouts/bin/sprouts /opt/sprouts/bin/ray /usr/local/bin/
ENV HOME=/home/sprouts LANG=C.UTF-8 RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL="" RAY_memory_monitor_refresh_ms=0
USER 1000
WORKDIR /data
ENTRYPOINT ["tini", "-s", "--", "sprouts"]
CMD ["--help"]
