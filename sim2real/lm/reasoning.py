"""Remove the reasoning that a server without a reasoning parser leaves in a model's text."""

from sim2real.lm.json_text import iter_object_spans

OPENING_TAG = "<think>"
CLOSING_TAG = "</think>"


def strip_reasoning(text: str) -> str:
    """Return the text after the last `CLOSING_TAG`, or nothing if the reasoning was opened and never closed.

    The opening tag is optional, because Qwen's and DeepSeek's chat templates put it in the prompt. A tag inside a JSON
    object is data, such as the content of a file.
    """
    index = text.rfind(CLOSING_TAG)
    if index >= 0:
        for start, end in reversed(list(iter_object_spans(text))):
            if start < index < end:
                index = text.rfind(CLOSING_TAG, 0, start)
    if index >= 0:
        text = text[index + len(CLOSING_TAG) :]
    return "" if text.lstrip().startswith(OPENING_TAG) else text
