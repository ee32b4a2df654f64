FROM caddy:2 AS proxy

RUN adduser -D -H proxy && install -d -o proxy -m 700 /certificates
COPY --chown=proxy Caddyfile /etc/caddy/Caddyfile
USER proxy
ENV XDG_DATA_HOME=/certificates XDG_CONFIG_HOME=/tmp


FROM postgres:17 AS database

# A new volume takes this owner, so that the password can be written without root.
RUN install --directory --owner postgres /secrets
USER postgres


FROM python:3.12-slim AS weighin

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
