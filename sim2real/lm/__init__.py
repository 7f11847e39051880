"""A client for any OpenAI-compatible server, with a response cache, usage accounting and prompt templates."""
