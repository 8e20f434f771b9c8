FROM python:3.11-slim-bookworm AS build
ARG EXTRAS=team,hf
# PyPI's torch for Linux brings gigabytes of CUDA. Only torch itself comes from this index.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY constraints.txt ./
RUN python -m venv /opt/counterproof \
    && /opt/counterproof/bin/pip install --constraint constraints.txt --no-deps --index-url "$TORCH_INDEX" torch
COPY . ./
RUN /opt/counterproof/bin/pip install --constraint constraints.txt ".[$EXTRAS]"

FROM python:3.11-slim-bookworm
# A new volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --create-home --home-dir /data counterproof && chmod 700 /data
COPY --from=build /opt/counterproof /opt/counterproof
ENV PATH=/opt/counterproof/bin:$PATH COUNTERPROOF_HOME=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
EXPOSE 8000
CMD ["counterproof", "web", "--host", "0.0.0.0", "--port", "8000"]
