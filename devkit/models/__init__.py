"""`airlock models`: Hugging Face models behind two of OpenAI's routes. Only `inference` loads PyTorch."""
