# One image for the API, the workers and the migration step. Its torch runs on a CPU or an NVIDIA GPU.
FROM python:3.11-slim AS build
ENV PIP_NO_CACHE_DIR=1 PATH=/opt/tempoloom/bin:$PATH
WORKDIR /source
COPY requirements.lock ./
RUN python -m venv /opt/tempoloom && pip install -r requirements.lock
COPY . .
RUN pip install --no-deps .

FROM python:3.11-slim
COPY --from=build /opt/tempoloom /opt/tempoloom
RUN useradd --create-home --uid 10001 tempoloom && install -d -o tempoloom /var/cache/tempoloom
ENV PATH=/opt/tempoloom/bin:$PATH NUMBA_CACHE_DIR=/var/cache/tempoloom
USER 10001
WORKDIR /home/tempoloom
EXPOSE 8000
ENTRYPOINT ["tempoloom"]
CMD ["serve", "--host", "0.0.0.0"]
