"""System 2: the night, as Dagster assets over plain stages."""
