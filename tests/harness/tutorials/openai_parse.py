from openai import OpenAI
from pydantic import BaseModel


class Meeting(BaseModel):
    location: str
    attendees: list[str]


client = OpenAI()
messages = [{"role": "user", "content": "The design team meets in Paris."}]
completion = client.chat.completions.parse(
    model="gpt-4o", messages=messages, response_format=Meeting
)
print(completion.choices[0].message.parsed, completion.usage.total_tokens)
print(client.responses.parse(model="gpt-4o", input=messages, text_format=Meeting).output_parsed)
with client.chat.completions.stream(model="gpt-4o", messages=messages) as stream:
    print(stream.get_final_completion().choices[0].message.content)
