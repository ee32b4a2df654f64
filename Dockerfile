FROM python:3.12-slim

COPY pyproject.toml constraints.txt README.md /source/
COPY apps /source/apps
COPY templates /source/templates
COPY static /source/static
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && rm -r /source \
    && useradd --create-home weighin \
    && install --directory --owner weighin --mode 700 /data

USER weighin
ENV WEIGHIN_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
CMD ["weighin", "serve", "--host", "0.0.0.0"]
