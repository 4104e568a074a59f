from langchain_core.caches import InMemoryCache
from langchain_core.callbacks import BaseCallbackHandler, get_usage_metadata_callback
from langchain_core.globals import set_llm_cache
from langchain_openai import ChatOpenAI


class TokenPrinter(BaseCallbackHandler):
    def on_llm_new_token(self, token, **kwargs):
        print(token, end="")


ChatOpenAI(streaming=True, callbacks=[TokenPrinter()]).invoke("Describe a lighthouse.")

set_llm_cache(InMemoryCache())
model = ChatOpenAI()
with get_usage_metadata_callback() as usage:
    print(model.invoke("What is a cache?").text)
print(model.invoke("What is a cache?").text)
print([counts["total_tokens"] for counts in usage.usage_metadata.values()])
set_llm_cache(None)
