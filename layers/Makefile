# `sam build` runs these targets in the project's root. They need only Python 3.13. The project's own Segue does
# the work, so a bot is always compiled by the library that will run it.

# Each layer has its own tools, because `sam build --parallel` builds the layers at the same time.
TOOLS := .aws-sam/tools
SEGUE = $(<D)/bin/python -P -m segue_cli
INSTALL = $(@D)/bin/uv pip install -q --python $(@D)/bin/python --require-hashes

ifneq ($(wildcard segue.lock),)
# A project has Segue as a wheel. The wheel is installed only if it has the hash in wheel.lock.
WHEEL := layers/core/wheel.lock $(wildcard layers/core/*.whl)
INSTALL_WHEEL = $(INSTALL) --no-cache --no-deps -r layers/core/wheel.lock
unexport PYTHONPATH
else
# Segue's own repository has the source code.
export PYTHONPATH := cli:layers/core
endif

build-CoreLayer: $(TOOLS)/core/ready
	@$(SEGUE) build core "$$ARTIFACTS_DIR"

build-BotLayer: $(TOOLS)/bot/ready
	@$(SEGUE) build bot "$$ARTIFACTS_DIR"

build-ReplyLayer: $(TOOLS)/reply/ready
	@$(SEGUE) build reply "$$ARTIFACTS_DIR"

$(TOOLS)/%/ready: layers/tools.lock layers/core/requirements.lock layers/core/reply.lock $(WHEEL)
	@python3.13 -m venv --clear $(@D)
	@$(@D)/bin/python -m pip install -q --disable-pip-version-check --require-hashes -r layers/tools.lock
	@$(INSTALL) --no-deps -r layers/core/requirements.lock -r layers/core/reply.lock
	@$(INSTALL_WHEEL)
	@touch $@
