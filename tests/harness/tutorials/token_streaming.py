from langchain_openai import ChatOpenAI

model = ChatOpenAI(model="gpt-4o-mini", stream_usage=True)
message = None
for chunk in model.stream("Write one line about rain."):
    print(chunk.text, end="|" if chunk.text else "", flush=True)
    message = chunk if message is None else message + chunk
print()
print(message.content, message.usage_metadata["output_tokens"])
