# The image of the API, the workers and the migration step. docs/deployment.md says how to run it.
#     docker build .                           torch for the CPU
#     docker build --build-arg DEVICE=gpu .    torch for NVIDIA GPUs, several GB larger
ARG BASE=python:3.11-slim

FROM $BASE AS base
# Any user id will do, so nothing may depend on an entry in /etc/passwd.
ENV PATH=/opt/tempoloom/bin:/usr/local/bin:/usr/bin:/bin HOME=/home/tempoloom USER=tempoloom \
    NUMBA_CPU_FEATURES="" NUMBA_CACHE_DIR=/var/cache/tempoloom

FROM base AS build
ARG DEVICE=cpu
ARG CPU_TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY requirements.lock ./
RUN python -m venv /opt/tempoloom \
    && case $DEVICE in \
        cpu) pip install --no-deps --index-url "$CPU_TORCH_INDEX" "$(grep '^torch==' requirements.lock)" ;; \
        gpu) ;; \
        *) echo "DEVICE must be cpu or gpu" && false ;; \
    esac \
    && pip install -r requirements.lock \
    && cd /opt/tempoloom/lib/python3*/site-packages && rm -rf torch/include torch/test
COPY . .
# Numba finds compiled code by the processor's name, so name one that every host has. Polars needs AVX2 too.
RUN case $(uname -m) in x86_64) cpu=x86-64-v3 ;; *) cpu=generic ;; esac \
    && echo "import os; os.environ.setdefault('NUMBA_CPU_NAME', '$cpu')" \
        > "$(python -c 'import site; print(site.getsitepackages()[0])')/numba-cpu.pth" \
    && pip install --no-deps . \
    && python -P -m tempoloom.app.precompile \
    && install -d /made/home/tempoloom /made/var/cache /made/var/lib/tempoloom \
    && mv /var/cache/tempoloom /made/var/cache \
    && chmod -R a+rwX /made/home/tempoloom /made/var/cache/tempoloom /made/var/lib/tempoloom
# Other libraries' tests and build tools take 150 MB.
RUN cd /opt/tempoloom/lib/python3*/site-packages \
    && find torch/bin -mindepth 1 ! -name torch_shm_manager -delete \
    && find networkx numba scipy sklearn sympy -type d -name tests -prune -exec rm -r {} +

FROM base
COPY --from=build /opt/tempoloom /opt/tempoloom
COPY --from=build /made /
USER 10001:0
WORKDIR /home/tempoloom
EXPOSE 8000
ENTRYPOINT ["tempoloom"]
CMD ["serve", "--host", "0.0.0.0"]
