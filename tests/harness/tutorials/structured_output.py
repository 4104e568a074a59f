from typing import Literal

from langchain_openai import ChatOpenAI
from pydantic import BaseModel, Field


class Ingredient(BaseModel):
    name: str
    grams: float = Field(description="The weight in grams")


class Recipe(BaseModel):
    """A recipe."""

    title: str
    difficulty: Literal["easy", "hard"]
    ingredients: list[Ingredient]
    minutes: int | None


llm = ChatOpenAI(model="gpt-4o-mini")
print(repr(llm.with_structured_output(Recipe).invoke("How do I make pancakes?")))
extractor = llm.with_structured_output(Recipe, method="function_calling", include_raw=True)
print(extractor.invoke("And waffles?")["parsed"].model_dump_json(indent=2))
