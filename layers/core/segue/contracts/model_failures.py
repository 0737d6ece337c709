"""Words a language model's failure for the bot's owner.

A provider's error message may quote the customer or the key, so it is never repeated. Only names are taken from it.
"""

import re
from collections.abc import Iterable

from segue.contracts.errors import CallFailed

_TOO_LONG = "raise the token limit in `language_model.options`, or ask for shorter answers"
_FILTERED = "the provider's content filter stopped it"
_TOOLS = "the model called a tool, and Segue offers none"
_BROKEN = "the provider could not go on"
# Providers have many words for a normal end, so this lists only the others.
_CUT_OFF = {
    **dict.fromkeys(("length", "model_length", "max_tokens", "model_context_window_exceeded"), _TOO_LONG),
    **dict.fromkeys(("content_filter", "content_filtered", "guardrail_intervened", "refusal", "sensitive"), _FILTERED),
    **dict.fromkeys(("tool_calls", "tool_use", "function_call", "malformed_tool_use"), _TOOLS),
    **dict.fromkeys(("error", "abort", "aborted", "insufficient_system_resource", "malformed_model_output"), _BROKEN),
}
_NAME = re.compile(r"(?:[A-Za-z_.]|\[\d{1,3}\]){1,60}|\d{1,5}")


def check_finish(reason: str | None) -> None:
    """Raises CallFailed if the model stopped before the end of its answer."""
    name = (reason or "").partition(":")[0].lower()
    if advice := _CUT_OFF.get(name):
        raise CallFailed(f"the answer was cut off ({name}): {advice}", retryable=advice == _BROKEN)


def unfinished_stream() -> CallFailed:
    return CallFailed("the stream ended before the answer did", retryable=True)


def describe(what: str, codes: Iterable[object], message: str, options: Iterable[str], advice: str | None) -> str:
    """Adds the error's codes, and those of the bot's options that its message mentions."""
    names = [str(code) for code in codes if code and _NAME.fullmatch(str(code)) and str(code) not in what]
    names += [name for name in options if re.search(rf"\b{re.escape(name)}\b", message)]
    details = f" ({', '.join(dict.fromkeys(names))})" if names else ""
    return f"{what}{details}: {advice}" if advice else what + details
