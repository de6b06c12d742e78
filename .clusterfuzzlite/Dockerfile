# Ubuntu 24.04, because the standard library must have C++23's std::move_only_function.
FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends \
    g++ jq libboost-context-dev libcli11-dev libeigen3-dev libfmt-dev libxxhash-dev ninja-build \
    nlohmann-json3-dev pkg-config zip
COPY . $SRC/lockstep
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/lockstep
