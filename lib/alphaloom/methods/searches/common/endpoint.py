"""The user's OpenAI-compatible endpoint. Nothing is sent anywhere else."""

import logging
import os
import re
from typing import Any
from urllib.parse import urlsplit

import openai

from alphaloom.errors import InputError
from alphaloom.params.methods import AgentParams

logger = logging.getLogger(__name__)

KEY_VARIABLE = "ALPHALOOM_API_KEY"
_FAILURES_IN_A_ROW = 5
_ADVICE = {401: f"check {KEY_VARIABLE}", 403: f"check {KEY_VARIABLE}", 404: "check agent.url and agent.model"}
_LONGEST_REASON = 300
_UNSUPPORTED = re.compile(r"support|unknown|unrecogni[sz]ed|not (permitted|allowed)|deprecated", re.IGNORECASE)
_OPTIONAL = {
    "max_tokens": "agent.max_tokens is sent as max_completion_tokens",
    "temperature": "it runs at its own",
    "seed": "its replies may differ between runs",
}

Messages = list[dict[str, str]]


class Endpoint:
    """A chat model behind an OpenAI-compatible address. Time-outs, rate limits and server errors are retried."""

    def __init__(self, settings: AgentParams) -> None:
        if not (settings.url and settings.model):
            raise InputError("this method asks a language model: set agent.url and agent.model")
        if urlsplit(settings.url).password:
            raise InputError(f"agent.url holds a password, which params.yaml would keep: put it in {KEY_VARIABLE}")
        self.settings = settings
        self._failures = 0
        self._refused: set[str] = set()
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        self._client: Any = openai.OpenAI(
            base_url=settings.url,
            api_key=self._key or "none",  # never the client's own OPENAI_API_KEY
            default_headers={"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()},  # type: ignore[dict-item]
            timeout=settings.timeout,
            max_retries=settings.retries,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def ask(self, messages: Messages, seed: int) -> str:
        """The model's reply, or nothing if the request failed."""
        try:
            choice = self._complete(messages, seed).choices[0]
            text = (choice.message.content or "").strip()
            if text or choice.finish_reason != "length":
                self._failures = 0
                return text
            cause = f"used all {self.settings.max_tokens:,} tokens before it answered (agent.max_tokens)"
        except openai.APIStatusError as error:
            cause = f"answered {error.status_code}{self._own_words(error)}"
            if error.status_code in _ADVICE:
                raise InputError(f"{self.settings.url} {cause}: {_ADVICE[error.status_code]}") from None
        except openai.APITimeoutError:
            cause = f"took over {self.settings.timeout:g} s (agent.timeout)"
        except openai.APIConnectionError:
            cause = "can't be reached"
        except (openai.APIError, ValueError, AttributeError, LookupError, TypeError):
            cause = "sent something that is not a chat completion"
        self._failures += 1
        if self._failures == min(_FAILURES_IN_A_ROW, self.settings.rounds):
            raise InputError(f"{self.settings.url} {cause}. Requests that failed in a row: {self._failures}")
        logger.warning(f"{self.settings.url} {cause}, so this request is skipped.")
        return ""

    def _complete(self, messages: Messages, seed: int) -> Any:
        """One completion. An option that the model refuses by name, as reasoning models do, is not sent again."""
        while True:
            options = {"max_tokens": self.settings.max_tokens, "temperature": self.settings.temperature, "seed": seed}
            if "max_tokens" in self._refused:
                options["max_completion_tokens"] = self.settings.max_tokens
            options = {name: value for name, value in options.items() if value is not None}
            options = {name: value for name, value in options.items() if name not in self._refused}
            try:
                return self._client.chat.completions.create(model=self.settings.model, messages=messages, **options)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                named = [name for name in _OPTIONAL if name in options and name in error.message]
                if not (named and _UNSUPPORTED.search(error.message)):
                    raise
                self._refused.add(named[0])
                logger.warning(f"{self.settings.model} doesn't take {named[0]}, so {_OPTIONAL[named[0]]}.")

    def _own_words(self, error: openai.APIStatusError) -> str:
        """The server's reason, as one printable line. Not if it refuses the key, which it may then quote in part."""
        reason = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        if not reason or error.status_code in (401, 403):
            return ""
        text = str(reason).replace(self._key, "***") if self._key else str(reason)
        return f" ({''.join(filter(str.isprintable, ' '.join(text.split())))[:_LONGEST_REASON]})"
