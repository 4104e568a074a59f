import ollama


def subtract(a: int, b: int) -> int:
    """Subtract two numbers.

    Args:
        a: The first number
        b: The second number
    """
    return a - b


messages = [{"role": "user", "content": "What is three minus three?"}]
response = ollama.chat(model="qwen3", messages=messages, tools=[subtract])
messages.append(response.message)
for call in response.message.tool_calls:
    result = subtract(**call.function.arguments)
    messages.append({"role": "tool", "content": str(result), "tool_name": call.function.name})
for part in ollama.chat(model="qwen3", messages=messages, stream=True):
    print(part["message"]["content"], end="", flush=True)
print(ollama.generate(model="qwen3", system="Be brief.", prompt="Why is snow white?").response)
print(ollama.embed(model="all-minilm", input=["salt", "pepper"]).embeddings[1][:4])
try:
    ollama.chat(model="missing-model", messages=messages)
except ollama.ResponseError as error:
    print(error.status_code, error.error)
