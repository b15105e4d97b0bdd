"""One structured call to a chat model, and the run's ceiling on such calls."""

from typing import Any

import openai

from automem_core.errors import Misconfigured, ModelUnavailable
from automem_core.settings import Settings, revealed
from automem_dagster.reasoner.protocol import CeilingReached

# The SDK backs off between these, honours Retry-After, and does not retry what cannot succeed.
RETRIES = 2
# Reasoning models count their thinking against this.
MOST_TOKENS = 2_000


class Chat:
    def __init__(self, settings: Settings) -> None:
        self.model = settings.chat_model
        self.calls = 0
        self.tokens = 0
        self._ceiling = settings.max_model_calls
        self._client = openai.OpenAI(
            api_key=revealed(settings.openai_api_key) or "unused",
            base_url=settings.openai_base_url,
            timeout=settings.model_timeout,
            max_retries=RETRIES,
        )

    def complete(self, instructions: str, data: str, name: str, schema: dict[str, Any]) -> str:
        """The reply's text, or nothing if it was refused or cut off."""
        if self.calls >= self._ceiling:
            raise CeilingReached
        try:
            # Not the Responses API: several compatible servers enforce schemas only here.
            reply = self._client.chat.completions.create(
                model=self.model,
                messages=[{"role": "system", "content": instructions}, {"role": "user", "content": data}],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": name, "strict": True, "schema": schema},
                },
                max_completion_tokens=MOST_TOKENS,
            )
        except openai.APIConnectionError as error:
            raise ModelUnavailable(f"The chat model did not answer ({type(error).__name__}).") from None
        except openai.APIStatusError as error:
            if error.code in ("content_filter", "context_length_exceeded", "invalid_prompt"):
                self.calls += 1
                return ""  # About this one input, so it must not stop the night for good.
            raise _explained(error) from None
        self.calls += 1
        self.tokens += reply.usage.total_tokens if reply.usage else 0
        finished = [choice.message.content for choice in reply.choices or [] if choice.finish_reason == "stop"]
        return (finished[0] or "") if finished else ""


def _explained(error: openai.APIStatusError) -> Exception:
    """Without the endpoint's own message, which can quote the key or the prompt."""
    status = f"HTTP {error.status_code}{f', {error.code}' if error.code else ''}"
    if error.status_code in (401, 403):
        return Misconfigured(f"The chat model's endpoint refused OPENAI_API_KEY ({status}).")
    if error.code == "insufficient_quota":
        return Misconfigured(f"The account of OPENAI_API_KEY has no quota left ({status}).")
    if error.status_code in (408, 409, 429) or error.status_code >= 500:
        return ModelUnavailable(f"The chat model is busy or down ({status}).")
    return Misconfigured(
        f"The chat model's endpoint refused the request ({status}). Check AUTOMEM_CHAT_MODEL and OPENAI_BASE_URL."
    )
