"""The user's OpenAI-compatible endpoint. Nothing is sent anywhere else."""

import os
from typing import Any
from urllib.parse import urlsplit

import openai

from alphaloom.params.methods import AgentParams
from alphaloom.runtime.console import say
from alphaloom.runtime.errors import InputError

KEY_VARIABLE = "ALPHALOOM_API_KEY"
_FAILURES_IN_A_ROW = 5
_ADVICE = {401: f"check {KEY_VARIABLE}", 403: f"check {KEY_VARIABLE}", 404: "check agent.url and agent.model"}

Messages = list[dict[str, str]]


class Endpoint:
    """The client backs off and retries after a time-out, a rate limit or a server's error."""

    def __init__(self, settings: AgentParams) -> None:
        if not (settings.url and settings.model):
            raise InputError("this method asks a language model: set agent.url and agent.model")
        if urlsplit(settings.url).password:
            raise InputError(f"agent.url holds a password, which params.yaml would keep: put it in {KEY_VARIABLE}")
        self.settings, self._failures = settings, 0
        self._client: Any = openai.OpenAI(
            base_url=settings.url,
            api_key=os.environ.get(KEY_VARIABLE, "").strip() or "none",  # never the client's own OPENAI_API_KEY
            default_headers={"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()},  # type: ignore[dict-item]
            timeout=settings.timeout,
            max_retries=settings.retries,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def ask(self, messages: Messages, seed: int) -> str:
        """Empty if the request failed. A server's own words are never quoted, since they may repeat the key."""
        options = self.settings.model_dump(include={"model", "temperature", "max_tokens"})
        try:
            reply = self._client.chat.completions.create(messages=messages, seed=seed, **options)
            text = (reply.choices[0].message.content or "").strip()
        except openai.APIStatusError as error:
            cause = f"answered {error.status_code}"
            if error.status_code in _ADVICE:
                raise InputError(f"{self.settings.url} {cause}: {_ADVICE[error.status_code]}") from None
        except openai.APITimeoutError:
            cause = f"took over {self.settings.timeout:g} s (agent.timeout)"
        except openai.APIConnectionError:
            cause = "can't be reached"
        except (openai.APIError, ValueError, AttributeError, LookupError, TypeError):
            cause = "sent something that is not a chat completion"
        else:
            self._failures = 0
            return text
        self._failures += 1
        if self._failures == min(_FAILURES_IN_A_ROW, self.settings.rounds):
            raise InputError(f"{self.settings.url} {cause}. Requests that failed in a row: {self._failures}")
        say(f"{self.settings.url} {cause}, so this request is skipped.")
        return ""
