# The service, from a release archive: make dist && docker build -t belljar .
# Alpine is here for its root certificates, which HTTP tools and NATS over TLS need.
FROM alpine:3.22
ARG TARGETARCH=amd64
ADD dist/belljar-linux-${TARGETARCH}.tar.gz /opt/belljar/
RUN adduser -D -u 10001 belljar && install -d -o belljar /srv/belljar
ENV PATH=/opt/belljar:$PATH
USER belljar
WORKDIR /srv/belljar
# Unpacks and compiles the image now, so that the service starts at once.
RUN belljar run -c pass
EXPOSE 8484
ENTRYPOINT ["belljar"]
CMD ["serve", "--listen", "0.0.0.0:8484"]
