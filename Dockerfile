FROM python:3.15-slim

ENV PYTHONUNBUFFERED=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    STRUCLICK_STORE=/store

WORKDIR /src
COPY pyproject.toml requirements.lock README.md ./
COPY app app
COPY services services
COPY shared shared
# requirements.lock pins the versions.
# hadolint ignore=DL3013
RUN python -m pip install --no-cache-dir --constraint requirements.lock ".[s3]"
COPY scripts/enqueue_topics.py scripts/

# A new named volume takes its owner from the image's directory.
RUN useradd --uid 10001 --create-home struclick && install -d -o struclick -g struclick /store /inputs
USER 10001
WORKDIR /inputs

ENTRYPOINT ["struclick"]
CMD ["--help"]
