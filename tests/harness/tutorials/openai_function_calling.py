import json

from openai import OpenAI

client = OpenAI()
parameters = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
tools = [{"type": "function", "function": {"name": "get_time", "parameters": parameters}}]
messages = [{"role": "user", "content": "What time is it in Paris?"}]

completion = client.chat.completions.create(model="gpt-4o", messages=messages, tools=tools)
messages.append(completion.choices[0].message)
for call in completion.choices[0].message.tool_calls:
    result = json.loads(call.function.arguments) | {"time": "14:05"}
    messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})

for chunk in client.chat.completions.create(model="gpt-4o", messages=messages, stream=True):
    print(chunk.choices[0].delta.content or "", end="")
