"""Model servers that speak the OpenAI chat API: their addresses and keys, and talking to them."""
