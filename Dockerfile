# facegate with its models, for amd64 and arm64. See docs/container.md.
ARG BASE=docker.io/library/debian:bookworm-slim

FROM $BASE AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY scripts/lib.sh scripts/setup scripts/
RUN scripts/setup --tools-only
COPY . .
# A folder to download the models from, in place of their makers' addresses.
ARG FACEGATE_MIRROR=""
ENV GOFLAGS="-buildvcs=false -trimpath"
RUN make build && bin/facegate models fetch && make deb

FROM $BASE
# A copy and not a mount, whose changes Buildah's layer cache overlooks.
COPY --from=build /src/dist /tmp/dist
# The user's id is fixed, so that the volume's files stay its own in every later image.
RUN useradd --uid 8420 --user-group --groups video --home-dir /var/lib/facegate --shell /usr/sbin/nologin facegate && \
	apt-get -q update && \
	DEBIAN_FRONTEND=noninteractive apt-get -qy install --no-install-recommends /tmp/dist/facegate_*.deb tzdata && \
	apt-get clean && rm -rf /var/lib/apt/lists/* /tmp/dist
COPY --chmod=755 contrib/docker/healthcheck /usr/local/bin/
COPY --chmod=644 contrib/docker/facegate.yaml /etc/facegate/
# A relative password_file names a file beside the config.
ENV STATE_DIRECTORY=/var/lib/facegate CREDENTIALS_DIRECTORY=/etc/facegate XDG_CACHE_HOME=/tmp
USER 8420
WORKDIR /var/lib/facegate
VOLUME /var/lib/facegate
EXPOSE 8420
HEALTHCHECK --interval=30s --timeout=10s --start-period=5m CMD ["healthcheck"]
# The printed events name people, and the container's log would keep them after a person is erased.
CMD ["sh", "-c", "exec facegate run --config /etc/facegate/facegate.yaml >/dev/null"]
