from langchain.chat_models import init_chat_model
from pydantic import BaseModel, Field


# 1. A Pydantic class describes the fields that you want.
class Contact(BaseModel):
    """A person's contact details."""

    name: str = Field(description="The person's name")
    email: str = Field(description="Their email address")


# 2. The model now returns an object of that class, not text.
model = init_chat_model("openai:gpt-6-luna", temperature=0)
extractor = model.with_structured_output(Contact)

contact = extractor.invoke("My name is Ada, and my email is ada@example.com.")
print(repr(contact))
