FROM ubuntu:22.04
COPY packages.txt prepare.sh /tmp/build/
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive xargs -a /tmp/build/packages.txt apt-get install -y --no-install-recommends \
    && sh /tmp/build/prepare.sh \
    && rm -rf /tmp/build
