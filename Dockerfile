# One image with both programs, their licences, and nothing else.
#   docker build .                     compiles them
#   docker build --target prebuilt .   packs those of `make image`, and pulls no image

FROM scratch AS runtime
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
ENTRYPOINT ["/klamm-broker"]

FROM runtime AS prebuilt
COPY dist/bin/klamm-broker dist/bin/klamm-operator LICENSE dist/NOTICE /

# Only for the tests of upgrades: a broker with one more format level.
FROM prebuilt AS next
COPY dist/bin/klamm-next /klamm-broker

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# Building the whole workspace would turn on features that only the tests want.
RUN cargo build-static --locked --package klamm-broker --package klamm-operator && \
    mkdir /out && cp target/*/release/klamm-broker target/*/release/klamm-operator LICENSE /out/ && \
    e2e/tools/list-licences >/out/NOTICE

FROM runtime AS from-source
COPY --from=build /out/ /
