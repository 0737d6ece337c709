BIN := .venv/bin
PIN := $(BIN)/uv pip compile -q --universal --no-header --no-annotate
PIN_FOR_BUILD := $(PIN) --python-version 3.11 --generate-hashes --constraints requirements.lock
# Nothing that make starts may reach an AWS account or a metadata address.
export AWS_EC2_METADATA_DISABLED := true
export SAM_CLI_TELEMETRY := 0

.PHONY: run test test-release simulate bench lint lock

run: .venv/ready ## Start the stack with the example bot; BOT_LANGUAGE=zh for the Chinese one
	@$(BIN)/segue serve --open $(if $(BOT_LANGUAGE),--language $(BOT_LANGUAGE))

test: lint ## Run every check
	$(BIN)/segue test --language en
	$(BIN)/segue test --language zh
	$(BIN)/pytest -q

test-release: .venv/ready ## Install, build and run what users get; needs sam, python3.13, git and a package index
	$(BIN)/pytest -q tests/ops/release

simulate: .venv/ready ## Check the promises under a million seeded schedules; docs/simulation.md says how long it takes
	$(BIN)/python -m tests.simulation --schedules 1000000

bench: .venv/ready ## Measure Segue beside its peers, which go into .tools; OPTIONS=--help for more
	@$(BIN)/python -m benchmarks $(OPTIONS)

lint: .venv/ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/cfn-lint template.yaml

lock: $(BIN)/uv ## Pin the dependencies again
	$(PIN) --python-version 3.11 pyproject.toml --group dev -o requirements.lock
	$(PIN_FOR_BUILD) layers/core/requirements.in -o layers/core/requirements.lock
	@# tokenizers asks for huggingface-hub only to download models, which the reply function never does.
	echo huggingface-hub | $(PIN_FOR_BUILD) layers/core/reply.in --excludes /dev/stdin -o layers/core/reply.lock
	printf '%s\n' huggingface-hub markdown-it-py pyyaml safetensors tqdm uv | $(PIN_FOR_BUILD) - -o layers/tools.lock

$(BIN)/uv:
	python3 -m venv .venv
	$(BIN)/pip install -q uv

.venv/ready: requirements.lock pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -r requirements.lock -e .
	@touch $@
