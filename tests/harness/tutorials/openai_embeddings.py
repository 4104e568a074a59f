import asyncio

import numpy as np
from openai import AsyncOpenAI


async def embed_texts(texts):
    async with AsyncOpenAI() as client:
        response = await client.embeddings.create(model="text-embedding-3-small", input=texts)
    return np.array([item.embedding for item in response.data])


vectors = asyncio.run(embed_texts(["a red apple", "a green apple", "tax law"]))
vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
print(np.round(vectors @ vectors.T, 2))
