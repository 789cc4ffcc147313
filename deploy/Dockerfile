# Build from the repository's root: docker build -f deploy/Dockerfile -t streamsnip .
FROM python:3.14-slim-bookworm AS build
# For example "[edf,parquet]".
ARG EXTRAS=""
WORKDIR /source
COPY pyproject.toml README.md ./
COPY streamsnip streamsnip
COPY connectors connectors
RUN python -m venv /opt/streamsnip && /opt/streamsnip/bin/pip install --no-cache-dir ".${EXTRAS}"

FROM python:3.14-slim-bookworm
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/cache/streamsnip streamsnip \
    && install -d -o 10001 -g 10001 /var/cache/streamsnip
COPY --from=build /opt/streamsnip /opt/streamsnip
# The kernels are compiled for the processor that runs them, so they are cached at run time and not built in.
ENV PATH="/opt/streamsnip/bin:${PATH}" \
    NUMBA_CACHE_DIR=/var/cache/streamsnip
USER 10001:10001
EXPOSE 9464 8050
ENTRYPOINT ["streamsnip"]
CMD ["run"]
