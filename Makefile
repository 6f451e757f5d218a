ENV := scripts/env

.PHONY: demo test check format

demo:
	$(ENV) python examples/demo.py $(SET)

test:
	$(ENV) pytest

check:
	$(ENV) ruff check .
	$(ENV) ruff format --check .
	$(ENV) mypy
	$(ENV) lint-imports --no-cache

format:
	$(ENV) ruff check --fix --select I .
	$(ENV) ruff format .
