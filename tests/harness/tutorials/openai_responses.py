from openai import OpenAI

client = OpenAI()
first = client.responses.create(model="gpt-5", instructions="Be brief.", input="Name a planet.")
print(first.output_text, first.usage.total_tokens)
second = client.responses.create(model="gpt-5", input="Another.", previous_response_id=first.id)
print(second.output_text)

parameters = {"type": "object", "properties": {"planet": {"type": "string"}}}
tools = [{"type": "function", "name": "count_moons", "parameters": parameters}]
items = [{"role": "user", "content": "How many moons does it have?"}]
response = client.responses.create(model="gpt-5", input=items, tools=tools)
items += response.output
for item in response.output:
    print(item.type, item.name, item.arguments)
    items.append({"type": "function_call_output", "call_id": item.call_id, "output": "2"})

with client.responses.stream(model="gpt-5", input=items, tools=tools) as stream:
    for event in stream:
        if event.type == "response.output_text.delta":
            print(event.delta, end="")
    print(stream.get_final_response().status)
