"""Alembic's entry. The caller supplies a connection with foreign keys off, inside its own transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
