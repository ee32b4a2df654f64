"""The tables as they were after a given set of migrations, and their key counters."""

from collections.abc import Collection

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import AutoField, Model

from weighin.errors import InputError

Migration = tuple[str, str]


def last_of(migrations: Collection[Migration]) -> list[Migration]:
    """Those that no other depends on. Migrating to any other would undo its successors."""
    loader = MigrationLoader(None)
    if unknown := set(migrations) - set(loader.disk_migrations):
        raise InputError(
            f"The data are from a later release, with the migration {'.'.join(min(unknown))}. "
            "Upgrade Weigh-in first."
        )
    nodes = [loader.graph.node_map[key] for key in migrations if key in loader.graph.nodes]
    return sorted(
        node.key for node in nodes if not any(child.key in migrations for child in node.children)
    )


def models_after(migrations: Collection[Migration]) -> dict[str, type[Model]]:
    apps = MigrationLoader(None).project_state(last_of(migrations)).apps
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    }


def last_keys() -> dict[str, int]:
    query = "SELECT name, seq FROM sqlite_sequence"
    if connection.vendor == "postgresql":
        query = (
            "SELECT relname, pg_sequence_last_value(objid) FROM pg_depend"
            " JOIN pg_sequence ON seqrelid = objid JOIN pg_class ON pg_class.oid = refobjid"
            " WHERE classid = 'pg_class'::regclass AND deptype IN ('a', 'i')"
            " AND pg_table_is_visible(refobjid) AND has_sequence_privilege(seqrelid, 'SELECT')"
        )
    with connection.cursor() as cursor:
        cursor.execute(query)
        return {table: key or 0 for table, key in cursor.fetchall()}


def continue_keys_after(model: type[Model], key: int) -> None:
    table, primary = model._meta.db_table, model._meta.pk
    if not key or not isinstance(primary, AutoField):
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            arguments = (connection.ops.quote_name(table), primary.column, key)
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", arguments)
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, key])
